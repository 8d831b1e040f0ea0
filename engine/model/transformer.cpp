#include "engine/model/transformer.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

using Plan = std::shared_ptr<const AttentionPlan>;

/// What a block needs besides its weights and its input.
struct Context {
    Plan selfPlan;
    Plan crossPlan;
    const DecoderMemory* memory = nullptr;
    /// Where the batch's keys and values go in the KV cache.
    Tensor cacheRows;
    /// If defined, only these tokens ask questions and go on.
    Tensor keptRows;
};

Plan makePlan(const Model& model, AttentionKind kind, std::vector<AttentionSpan> spans) {
    const auto& architecture = model.architecture;
    AttentionPlan::Options options{.isCausal = kind == AttentionKind::Decoder};
    if (architecture.scalesAttention)
        options.scale = 1 / std::sqrt(architecture.stackOf(kind).headSize);
    if (kind != AttentionKind::Cross)
        options.positionBias = (kind == AttentionKind::Encoder ? model.encoder : model.decoder).positionBias;
    return std::make_shared<const AttentionPlan>(std::move(spans), std::move(options));
}

bool normComesFirst(const Pass& pass) {
    return pass.variant.model().architecture.normPlacement == NormPlacement::BeforeBranch;
}

BranchTrace openBranch(const Tensor& x, const Norm& norm, const Pass& pass) {
    return {.residual = x, .input = normComesFirst(pass) ? norm.forward(x) : x};
}

Tensor closeBranch(BranchTrace branch, const Linear& projection, const Norm& norm, const Pass& pass) {
    Tensor sum;
    if (pass.tape) {
        branch.output = projection.forward(branch.hidden);
        sum = branch.output + branch.residual;
        pass.tape->push_back(std::move(branch));
    } else {
        sum = projection.forward(branch.hidden, branch.residual);
    }
    return normComesFirst(pass) ? sum : norm.forward(sum);
}

AttentionInputs project(const Attention& attention, const Tensor& input, const Context& context) {
    const auto inner = attention.query.weight.size(1);
    Tensor query, keyValue;
    if (attention.id.kind == AttentionKind::Cross) {
        query = attention.query.forward(input);
        keyValue = context.memory->source[attention.id.index];
    } else {
        const auto fused = attention.fused.forward(input);
        query = fused.narrow(1, 0, inner);
        keyValue = fused.narrow(1, inner, 2 * inner);
        if (context.cacheRows.defined())
            keyValue = context.memory->written[attention.id.index].index_put_({context.cacheRows}, keyValue);
    }
    return {query, keyValue.narrow(1, 0, inner), keyValue.narrow(1, inner, inner), attention.heads};
}

/// With one query a sentence, no token's key or value need be made: q·(xW) = (Wq)·x, and a mean of xW is the mean of x
/// times W. The keys' bias shifts all scores alike, so it drops out.
Tensor attendFromKeptRows(const Attention& attention, const Tensor& input, const Context& context) {
    const auto byHead = [&attention](const Tensor& matrix) {
        return matrix.unflatten(1, {attention.heads, -1}).transpose(0, 1);
    };
    const auto bySentence = [](const Tensor& heads) { return heads.transpose(0, 1).contiguous(); };
    const auto inner = attention.query.weight.size(1);
    const auto key = attention.keyValue.outputs(0, inner);
    const auto value = attention.keyValue.outputs(inner, inner);
    const auto query = attention.query.forward(input.index_select(0, context.keptRows));
    const auto wideQueries = bySentence(byHead(query).bmm(byHead(key.weight).transpose(1, 2))).flatten(0, 1);
    const auto means = attend({wideQueries, input, input, 1}, *context.selfPlan).view({query.size(0), -1});
    const auto heads = bySentence(byHead(means).bmm(byHead(value.weight))).flatten(1);
    return value.bias.defined() ? heads + value.bias : heads;
}

Tensor attentionBranch(const Attention& attention, const Tensor& x, const Context& context, const Pass& pass) {
    auto branch = openBranch(x, attention.norm, pass);
    branch.attention = &attention;
    if (context.keptRows.defined()) {
        branch.residual = x.index_select(0, context.keptRows);
        branch.hidden = attendFromKeptRows(attention, branch.input, context);
    } else {
        branch.plan = attention.id.kind == AttentionKind::Cross ? context.crossPlan : context.selfPlan;
        branch.projected = project(attention, branch.input, context);
        branch.hidden = attend(branch.projected, *branch.plan);
    }
    if (const auto gates = pass.variant.featureGates(attention.id); gates.defined())
        branch.hidden = branch.hidden * gates;
    return closeBranch(std::move(branch), attention.output, attention.norm, pass);
}

Tensor feedForwardBranch(const FeedForward& feedForward, const Tensor& x, const Pass& pass) {
    const auto activation = pass.variant.model().architecture.activation;
    auto branch = openBranch(x, feedForward.norm, pass);
    branch.feedForward = &feedForward;
    const auto projected = feedForward.input.forward(branch.input);
    branch.hidden = feedForward.gate ? activate(activation, feedForward.gate->forward(branch.input)) * projected
                                     : activate(activation, projected);
    return closeBranch(std::move(branch), feedForward.output, feedForward.norm, pass);
}

// x: [tokens, width], all sentences packed.
Tensor runBlock(const Block& block, Tensor x, const Context& context, const Pass& pass) {
    pass.cancellation.check();
    x = attentionBranch(block.selfAttention, x, context, pass);
    if (block.crossAttention)
        x = attentionBranch(*block.crossAttention, x, context, pass);
    return feedForwardBranch(block.feedForward, x, pass);
}

Tensor embed(const Stack& stack, const TokenBatch& batch, const Pass& pass) {
    const auto lookUp = [](const Tensor& table, const TokenIds& ids) {
        return table.index_select(0, indexTensor(ids, table.device()));
    };
    auto x = lookUp(stack.tokens, batch.ids).mul_(pass.variant.model().architecture.embeddingScale);
    if (stack.segments.defined())
        x += lookUp(stack.segments, batch.segments);
    if (stack.positions.defined())
        x += lookUp(stack.positions, batch.positions);
    return stack.embeddingNorm.forward(x).requires_grad_(pass.tracksGradients);
}

Context firstTokensOnly(const Model& model, const TokenBatch& batch) {
    std::vector<AttentionSpan> spans;
    spans.reserve(batch.spans.size());
    // Each head is a query row of its own.
    const auto heads = model.encoder.blocks.back().selfAttention.heads;
    for (const auto& whole : batch.spans)
        spans.push_back({std::ssize(spans) * heads, heads, whole.firstKey, whole.keys});
    return {.selfPlan = makePlan(model, AttentionKind::Encoder, std::move(spans)),
            .keptRows = indexTensor(batch.firstRows(), model.device())};
}

} // namespace

Tensor encode(const TokenBatch& batch, const Pass& pass, const EncoderOptions& options) {
    const auto& model = pass.variant.model();
    const auto& stack = model.encoder;
    const bool pools = model.architecture.task() == Task::Classification;
    const Context context{makePlan(model, AttentionKind::Encoder, batch.spans)};
    auto stream = options.resumeFrom.states.defined() ? options.resumeFrom : Stream{0, embed(stack, batch, pass)};
    while (stream.layer < std::ssize(stack.blocks)) {
        const auto& block = stack.blocks[stream.layer++];
        const bool isLast = stream.layer == std::ssize(stack.blocks);
        // A tape is to show every token, and a position bias differs by head, so they forgo the short cut.
        const bool skipsUnpooled = isLast && pools && !pass.tape && !stack.positionBias.defined();
        stream.states = runBlock(block, stream.states, skipsUnpooled ? firstTokensOnly(model, batch) : context, pass);
        if (isLast && pools && !skipsUnpooled)
            stream.states = stream.states.index_select(0, indexTensor(batch.firstRows(), model.device()));
        if (isLast)
            stream.states = stack.finalNorm.forward(stream.states);
        if (options.onStream)
            options.onStream(stream);
    }
    return stream.states;
}

Tensor classifierFeatures(const Model& model, const Tensor& encoded) {
    return activate(model.architecture.classifier.activation, model.classifierHidden.forward(encoded));
}

Tensor logitsOf(const Model& model, const Tensor& states) {
    const auto& architecture = model.architecture;
    auto logits =
        model.output.forward(architecture.task() == Task::Classification ? classifierFeatures(model, states)
                                                                         : states * architecture.generator.inputScale);
    requireFinite(logits);
    return logits;
}

std::vector<Tensor> projectSource(const Model& model, const Tensor& encoded) {
    std::vector<Tensor> keyValues;
    keyValues.reserve(model.decoder.blocks.size());
    for (const auto& block : model.decoder.blocks)
        keyValues.push_back(block.crossAttention ? block.crossAttention->keyValue.forward(encoded) : Tensor());
    return keyValues;
}

Tensor decode(const TokenBatch& batch, const DecoderMemory& memory, const std::vector<MemoryRows>& rows,
              const Pass& pass) {
    const auto& model = pass.variant.model();
    auto selfSpans = batch.spans;
    auto crossSpans = batch.spans;
    std::vector<std::int64_t> cacheRows;
    for (std::size_t sentence = 0; sentence < rows.size(); ++sentence) {
        crossSpans[sentence].firstKey = rows[sentence].firstSource;
        crossSpans[sentence].keys = rows[sentence].sources;
        if (memory.written.empty())
            continue;
        auto& span = selfSpans[sentence];
        span.firstKey = rows[sentence].firstWritten;
        span.keys = span.position + span.queries;
        for (auto key = span.position; key < span.keys; ++key)
            cacheRows.push_back(span.firstKey + key);
    }
    const Context context{makePlan(model, AttentionKind::Decoder, std::move(selfSpans)),
                          makePlan(model, AttentionKind::Cross, std::move(crossSpans)), &memory,
                          cacheRows.empty() ? Tensor() : indexTensor(cacheRows, model.device())};
    auto x = embed(model.decoder, batch, pass);
    for (const auto& block : model.decoder.blocks)
        x = runBlock(block, x, context, pass);
    return model.decoder.finalNorm.forward(x);
}

Tensor decodeWhole(const TokenBatch& targets, const TokenBatch& sources, const Tensor& encoded, const Pass& pass) {
    std::vector<MemoryRows> rows;
    rows.reserve(sources.spans.size());
    for (const auto& source : sources.spans)
        rows.push_back({source.firstKey, source.keys});
    return decode(targets, {projectSource(pass.variant.model(), encoded)}, rows, pass);
}

std::int64_t logitRowsPerChunk(const Model& model) {
    const std::int64_t logits = model.device().is_cpu() ? 8'000'000 : 128'000'000;
    return std::max<std::int64_t>(64, logits / model.output.weight.size(1));
}

Tensor crossEntropy(const Model& model, const Tensor& states, const TokenIds& targets) {
    const auto wanted = indexTensor(targets, model.device()).unsqueeze(1);
    const auto chunk = logitRowsPerChunk(model);
    std::vector<Tensor> losses;
    for (std::int64_t first = 0; first < states.size(0); first += chunk) {
        const auto logProbabilities = logitsOf(model, states.slice(0, first, first + chunk)).log_softmax(1);
        losses.push_back(-logProbabilities.gather(1, wanted.slice(0, first, first + chunk)).flatten());
    }
    return at::cat(losses);
}

} // namespace headscope
