#include "engine/model/block.h"

#include "engine/model/dropout.h"
#include "engine/model/positions.h"
#include "engine/model/runtime/threads.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>

namespace headscope {
namespace {

/// [frequencies], or where they depend on the sentence's length, a row for each token.
Tensor frequenciesOf(const Rotary& rotary, const TokenBatch& batch, at::Device device) {
    const auto usual = at::tensor(rotary.frequencies);
    if (rotary.longFrequencies.empty())
        return sentTo(device, usual);
    std::vector<std::int64_t> isLong;
    for (const auto& span : batch.spans)
        isLong.insert(isLong.end(), span.queries,
                      std::max(span.wholeLength, span.position + span.queries) > rotary.shortLimit ? 1 : 0);
    return sentTo(device, at::stack({usual, at::tensor(rotary.longFrequencies)}))
        .index_select(0, indexTensor(isLong, device));
}

AttentionPlan::Options rotated(AttentionPlan::Options options, const Rotary& rotary, const TokenBatch& batch,
                               const Model& model) {
    if (rotary.frequencies.empty())
        return options;
    const auto device = model.device();
    const auto angles =
        indexTensor(batch.positions, device).to(at::kFloat).unsqueeze(1) * frequenciesOf(rotary, batch, device);
    const auto cosines = (angles.cos() * rotary.amplitude).to(model.streamType);
    const auto sines = (angles.sin() * rotary.amplitude).to(model.streamType);
    options.cosines = at::stack({cosines, cosines}, 1).unsqueeze(1);
    options.sines = at::stack({-sines, sines}, 1).unsqueeze(1);
    return options;
}

void addDistancesTo(AttentionPlan::Options& options, const Tensor& table, const TokenBatch& batch,
                    const Architecture& architecture) {
    const auto longest = std::ranges::max(batch.spans, {}, &AttentionSpan::queries).queries;
    const auto rows = rowsOfDistances(longest - 1, architecture.relativeBuckets, architecture.relativeMaxDistance);
    const auto first = rows[0].item<std::int64_t>();
    options.distances = table.slice(0, first, rows[-1].item<std::int64_t>() + 1);
    options.rowOfDistance = sentTo(table.device(), rows - first);
}

bool normComesFirst(const Pass& pass) {
    return pass.variant.model().architecture.normPlacement == NormPlacement::BeforeBranch;
}

BranchTrace openBranch(const Tensor& x, const Norm& norm, const Pass& pass) {
    return {.residual = x, .input = normComesFirst(pass) ? pass.rules.normalise(norm, x) : x};
}

/// `weights` is the branch's Attention or FeedForward.
template <typename Weights>
Tensor closeBranch(BranchTrace branch, const Weights& weights, const Pass& pass) {
    if (pass.edits && pass.edits->hidden)
        pass.edits->hidden(branch);
    Tensor sum;
    if (pass.tape || pass.dropout || weights.outputNorm.weight.defined()) {
        branch.output = pass.rules.normalise(weights.outputNorm, weights.output.forward(branch.hidden));
        sum = (pass.dropout ? pass.dropout->apply(branch.output) : branch.output) + branch.residual;
    } else {
        sum = weights.output.forward(branch.hidden, branch.residual);
    }
    if (pass.tape)
        pass.tape->push_back(std::move(branch));
    return normaliseSum(sum, weights.norm, pass);
}

DistanceInputs projectDistances(const Attention& attention, const AttentionPlan::Options& options) {
    const auto parts = attention.input.forward(options.distances).unflatten(1, {3, std::ssize(attention.heads), -1});
    return {parts.select(1, 0).transpose(0, 1), parts.select(1, 1).transpose(0, 1), options.rowOfDistance};
}

AttentionInputs splitIntoHeads(const Attention& attention, const Tensor& projected, const Tensor& keyValues,
                               const Pass& pass) {
    const bool isCross = attention.id.kind == AttentionKind::Cross;
    // Split, not sliced: the gradient of a slice is as wide as the whole.
    auto parts = isCross
                     ? keyValues.chunk(2, 1)
                     : projected.split_with_sizes({attention.queryWidth, attention.keyWidth, attention.keyWidth}, 1);
    if (isCross)
        parts.insert(parts.begin(), projected);
    return {pass.rules.normaliseByHead(attention.queryNorm, parts[0]),
            pass.rules.normaliseByHead(attention.keyNorm, parts[1]),
            parts[2],
            std::ssize(attention.heads),
            attention.scale,
            attention.keyValueOfHead,
            attention.biasRowOfHead,
            attention.hasEqualGroups,
            attention.softCap};
}

AttentionInputs project(const Attention& attention, const Tensor& input, const BlockContext& context,
                        const AttentionPlan& plan, const Pass& pass) {
    const auto projected = attention.input.forward(input);
    const auto [kind, layer] = attention.id;
    auto inputs = splitIntoHeads(attention, projected,
                                 kind == AttentionKind::Cross ? context.memory->source[layer] : Tensor(), pass);
    if (plan.options().distances.defined())
        inputs.distances = projectDistances(attention, plan.options());
    if (kind == AttentionKind::Cross || !context.toCache)
        return inputs;
    const bool isAsProjected = !attention.keyNorm.weight.defined() && !plan.options().cosines.defined();
    inputs = inputs.rotated(plan);
    const auto& cache = context.memory->written[layer];
    context.toCache->apply(
        isAsProjected ? projected.slice(1, attention.queryWidth) : at::cat({inputs.key, inputs.value}, 1), cache);
    const auto parts = cache.chunk(2, 1);
    inputs.key = parts[0];
    inputs.value = parts[1];
    return inputs;
}

/// With one query a sentence, no token's key or value need be made: q·(xW) = (Wq)·x, and a mean of xW is the mean of x
/// times W. The keys' bias shifts all scores alike, so it drops out.
Tensor attendFromKeptRows(const Attention& attention, const Tensor& input, const BlockContext& context,
                          const Pass& pass) {
    const auto byHead = [&attention](const Tensor& matrix) {
        return matrix.unflatten(1, {std::ssize(attention.heads), -1}).transpose(0, 1);
    };
    const auto bySentence = [](const Tensor& heads) { return heads.transpose(0, 1).contiguous(); };
    const auto weights = attention.input.weight.dense(input.scalar_type()).chunk(3, 1);
    const auto withBias = [&bias = attention.input.bias](const Tensor& rows, int part) {
        return bias.defined() ? rows + bias.chunk(3)[part] : rows;
    };
    const auto query = withBias(input.index_select(0, context.keptRows).mm(weights[0]), 0);
    const auto wideQueries = bySentence(byHead(query).bmm(byHead(weights[1]).transpose(1, 2))).flatten(0, 1);
    const auto means =
        pass.rules.attend({wideQueries, input, input, 1, attention.scale}, *context.selfPlan).view({query.size(0), -1});
    return withBias(bySentence(byHead(means).bmm(byHead(weights[2]))).flatten(1), 2);
}

TokenIds positionRows(const TokenBatch& batch, const Architecture& architecture) {
    TokenIds rows;
    rows.reserve(batch.ids.size());
    for (const auto& span : batch.spans) {
        auto next = architecture.positionOffset + span.position;
        for (const auto id : std::span(batch.ids).subspan(span.firstQuery, span.queries))
            rows.push_back(id == architecture.positionlessToken ? architecture.positionOffset - 1 : next++);
    }
    return rows;
}

} // namespace

SharedPlan makePlan(std::vector<AttentionSpan> spans, AttentionPlan::Options options) {
    return std::make_shared<const AttentionPlan>(std::move(spans), std::move(options));
}

BlockContext selfAttentionContext(const Model& model, AttentionKind kind, const TokenBatch& batch,
                                  const std::vector<AttentionSpan>& spans, bool isStepwise) {
    const auto& architecture = model.architecture;
    AttentionPlan::Options options{kind == AttentionKind::Decoder, model.stackOf(kind).positionBias};
    options.isStepwise = isStepwise;
    if (const auto& distances = model.stackOf(kind).distances; distances.defined())
        addDistancesTo(options, distances, batch, architecture);
    BlockContext context{makePlan(spans, rotated(options, architecture.rotary, batch, model))};
    if (!architecture.local.layers.empty()) {
        options.reach = architecture.local.reach;
        context.localPlan = makePlan(spans, rotated(options, architecture.local.rotary, batch, model));
    }
    return context;
}

Tensor embed(const Stack& stack, const TokenBatch& batch, const Pass& pass, const Tensor& ids) {
    const auto& model = pass.variant.model();
    auto x = stack.tokens.columns(ids.defined() ? ids : indexTensor(batch.ids, model.device()))
                 .mul_(model.architecture.embeddingScale);
    if (stack.segments.defined())
        x += stack.segments.index_select(0, indexTensor(batch.segments, model.device()));
    if (stack.positions.defined())
        x += stack.positions.index_select(0, indexTensor(positionRows(batch, model.architecture), model.device()));
    x = stack.embeddingNorm.forward(x.to(model.streamType));
    if (stack.embeddingProjection)
        x = stack.embeddingProjection->forward(x);
    if (!pass.dropout)
        return x.requires_grad_(pass.tracksGradients);
    pass.dropout->enter(batch);
    return pass.dropout->apply(x);
}

Tensor normaliseSum(const Tensor& sum, const Norm& norm, const Pass& pass) {
    return normComesFirst(pass) ? sum : pass.rules.normalise(norm, sum);
}

AttentionInputs projectHeads(const Attention& attention, const Tensor& input, const Tensor& keyValues,
                             const Pass& pass) {
    return splitIntoHeads(attention, attention.input.forward(input), keyValues, pass);
}

void applyGates(BranchTrace& branch, const BlockContext& context, const Pass& pass) {
    const auto& attention = *branch.attention;
    if (!pass.variant.featureGates(attention.id).defined())
        return;
    auto& gates = branch.gates = context.standIns->gatesOf(attention, pass.variant, context.keptRows);
    if (context.laneOfRow.defined())
        gates = gates.index_select(0, context.laneOfRow);
    branch.hidden = branch.hidden * gates;
    if (const auto standIn = context.standIns->of(attention.id, context.keptRows); standIn.defined())
        branch.hidden = branch.hidden + standIn.to(branch.hidden.scalar_type()) * (1 - gates);
}

BranchTrace openAttention(const Attention& attention, const Tensor& x, const BlockContext& context, const Pass& pass) {
    auto branch = openBranch(x, attention.norm, pass);
    branch.attention = &attention;
    if (context.keptRows.defined())
        branch.residual = x.index_select(0, context.keptRows);
    auto* known = attention.id.kind == AttentionKind::Cross ? nullptr : context.heads;
    if (known && known->defined()) {
        branch.hidden = *known;
    } else if (attention.heads.empty()) {
        branch.hidden = x.new_empty({branch.residual.size(0), 0});
    } else if (context.keptRows.defined()) {
        branch.hidden = attendFromKeptRows(attention, branch.input, context, pass);
    } else {
        const auto& selfPlan = attention.isLocal ? context.localPlan : context.selfPlan;
        branch.plan = attention.id.kind == AttentionKind::Cross ? context.crossPlan : selfPlan;
        branch.projected = project(attention, branch.input, context, *branch.plan, pass);
        if (pass.edits && pass.edits->projected)
            pass.edits->projected(branch);
        branch.hidden = pass.rules.attend(branch.projected, *branch.plan);
    }
    if (known)
        *known = branch.hidden;
    applyGates(branch, context, pass);
    return branch;
}

BranchTrace openFeedForward(const FeedForward& feedForward, const Tensor& x, const Tensor& blockInput,
                            const Pass& pass) {
    const auto& architecture = pass.variant.model().architecture;
    const auto activation = architecture.activation;
    auto branch = openBranch(architecture.hasParallelBranches ? blockInput : x, feedForward.norm, pass);
    branch.residual = x;
    branch.feedForward = &feedForward;
    branch.hidden =
        pass.rules.activate(activation, feedForward.gate ? *feedForward.gate : feedForward.input, branch.input);
    if (feedForward.gate)
        branch.hidden = pass.rules.multiply(branch.hidden, feedForward.input.forward(branch.input));
    return branch;
}

Tensor runBlock(const Block& block, const Tensor& input, const BlockContext& context, const Pass& pass) {
    pass.cancellation.check();
    if (input.is_cpu())
        adaptToOtherPrograms();
    auto x = closeBranch(openAttention(block.selfAttention, input, context, pass), block.selfAttention, pass);
    if (block.crossAttention)
        x = closeBranch(openAttention(*block.crossAttention, x, context, pass), *block.crossAttention, pass);
    return closeBranch(openFeedForward(block.feedForward, x, input, pass), block.feedForward, pass);
}

} // namespace headscope
