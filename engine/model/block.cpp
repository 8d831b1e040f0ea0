#include "engine/model/block.h"

#include "engine/model/dropout.h"
#include "engine/model/runtime/threads.h"

#include <ATen/ops/stack.h>
#include <ATen/ops/tensor.h>

namespace headscope {
namespace {

AttentionPlan::Options rotated(AttentionPlan::Options options, const Rotary& rotary, const TokenBatch& batch,
                               const Model& model) {
    if (rotary.frequencies.empty())
        return options;
    const auto device = model.device();
    const auto angles =
        indexTensor(batch.positions, device).to(at::kFloat).outer(sentTo(device, at::tensor(rotary.frequencies)));
    const auto cosines = (angles.cos() * rotary.amplitude).to(model.streamType);
    const auto sines = (angles.sin() * rotary.amplitude).to(model.streamType);
    options.cosines = at::stack({cosines, cosines}, 1).unsqueeze(1);
    options.sines = at::stack({-sines, sines}, 1).unsqueeze(1);
    return options;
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

AttentionInputs project(const Attention& attention, const Tensor& input, const BlockContext& context,
                        const Pass& pass) {
    auto query = attention.input.forward(input);
    const auto [kind, layer] = attention.id;
    // Split, not sliced: the gradient of a slice is as wide as the whole.
    std::vector<Tensor> keyValue;
    if (kind == AttentionKind::Cross) {
        keyValue = context.memory->source[layer].chunk(2, 1);
    } else if (context.toCache) {
        context.toCache->apply(query.slice(1, attention.queryWidth), context.memory->written[layer]);
        keyValue = context.memory->written[layer].chunk(2, 1);
        query = query.narrow(1, 0, attention.queryWidth);
    } else {
        const auto parts = query.split_with_sizes({attention.queryWidth, attention.keyWidth, attention.keyWidth}, 1);
        keyValue = {parts[1], parts[2]};
        query = parts[0];
    }
    return {pass.rules.normaliseByHead(attention.queryNorm, query),
            pass.rules.normaliseByHead(attention.keyNorm, keyValue[0]),
            keyValue[1],
            std::ssize(attention.heads),
            attention.scale,
            attention.keyValueOfHead,
            attention.biasRowOfHead,
            attention.hasEqualGroups};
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
    if (!pass.dropout)
        return x.requires_grad_(pass.tracksGradients);
    pass.dropout->enter(batch);
    return pass.dropout->apply(x);
}

Tensor normaliseSum(const Tensor& sum, const Norm& norm, const Pass& pass) {
    return normComesFirst(pass) ? sum : pass.rules.normalise(norm, sum);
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
        branch.projected = project(attention, branch.input, context, pass);
        branch.hidden = pass.rules.attend(branch.projected, *branch.plan);
    }
    if (known)
        *known = branch.hidden;
    if (auto gates = pass.variant.featureGates(attention.id); gates.defined()) {
        if (context.laneOfRow.defined())
            gates = gates.index_select(0, context.laneOfRow);
        branch.hidden = branch.hidden * gates;
        if (const auto standIn = context.standIns->of(attention.id, context.keptRows); standIn.defined())
            branch.hidden = branch.hidden + standIn.to(branch.hidden.scalar_type()) * (1 - gates);
    }
    return branch;
}

BranchTrace openFeedForward(const FeedForward& feedForward, const Tensor& x, const Pass& pass) {
    const auto activation = pass.variant.model().architecture.activation;
    auto branch = openBranch(x, feedForward.norm, pass);
    branch.feedForward = &feedForward;
    branch.hidden =
        pass.rules.activate(activation, feedForward.gate ? *feedForward.gate : feedForward.input, branch.input);
    if (feedForward.gate)
        branch.hidden = pass.rules.multiply(branch.hidden, feedForward.input.forward(branch.input));
    return branch;
}

Tensor runBlock(const Block& block, Tensor x, const BlockContext& context, const Pass& pass) {
    pass.cancellation.check();
    if (x.is_cpu())
        adaptToOtherPrograms();
    x = closeBranch(openAttention(block.selfAttention, x, context, pass), block.selfAttention, pass);
    if (block.crossAttention)
        x = closeBranch(openAttention(*block.crossAttention, x, context, pass), *block.crossAttention, pass);
    return closeBranch(openFeedForward(block.feedForward, x, pass), block.feedForward, pass);
}

} // namespace headscope
