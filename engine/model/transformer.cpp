#include "engine/model/transformer.h"

#include "engine/model/block.h"

namespace headscope {
namespace {

BlockContext firstTokensOnly(const Model& model, const TokenBatch& batch, const StandIns* standIns) {
    std::vector<AttentionSpan> spans;
    spans.reserve(batch.spans.size());
    // Each head is a query row of its own.
    const auto heads = std::ssize(model.encoder.blocks.back().selfAttention.heads);
    for (const auto& whole : batch.spans)
        spans.push_back({std::ssize(spans) * heads, heads, whole.firstKey, whole.keys});
    return {.selfPlan = makePlan(std::move(spans)),
            .keptRows = indexTensor(batch.firstRows(), model.device()),
            .standIns = standIns};
}

Tensor runStack(const Stack& stack, const TokenBatch& batch, const BlockContext& context, const Pass& pass,
                const StackOptions& options) {
    auto stream = options.resumeFrom.states.defined() ? options.resumeFrom : Stream{0, embed(stack, batch, pass)};
    while (stream.layer < std::ssize(stack.blocks) && stream.layer < options.endLayer) {
        const auto& block = stack.blocks[stream.layer++];
        const bool isLast = stream.layer == std::ssize(stack.blocks);
        if (isLast && poolsEarly(pass))
            stream.states =
                runBlock(block, stream.states, firstTokensOnly(pass.variant.model(), batch, context.standIns), pass);
        else
            stream.states = runBlock(block, stream.states, context, pass);
        if (isLast)
            stream.states = pass.rules.normalise(stack.finalNorm, stream.states);
        if (options.onStream)
            options.onStream(stream);
    }
    return stream.states;
}

} // namespace

bool poolsEarly(const Pass& pass) {
    // A tape is to show every token, and training's masks and gates have a row for each.
    return !pass.tape && !pass.dropout && canPoolEarly(pass.variant.model().architecture);
}

Tensor encode(const TokenBatch& batch, const Pass& pass, const StackOptions& options) {
    const auto& model = pass.variant.model();
    const auto kind = model.architecture.inputKind();
    const StandIns standIns(batch, {kind, options.resumeFrom.layer}, pass);
    auto context = selfAttentionContext(model, kind, batch, batch.spans);
    context.standIns = &standIns;
    return runStack(model.stackOf(kind), batch, context, pass, options);
}

std::vector<Tensor> projectSource(const Model& model, const Tensor& encoded, int firstLayer) {
    std::vector<Tensor> keyValues(model.decoder.blocks.size());
    for (std::size_t layer = firstLayer; layer < keyValues.size(); ++layer)
        keyValues[layer] = model.decoder.blocks[layer].crossAttention->source.forward(encoded);
    return keyValues;
}

Tensor decode(const TokenBatch& batch, const DecoderMemory& memory, const std::vector<MemoryRows>& rows,
              const Pass& pass, const StackOptions& options) {
    const auto& model = pass.variant.model();
    auto selfSpans = batch.spans;
    auto crossSpans = batch.spans;
    std::vector<std::int64_t> cacheRows;
    for (std::size_t sentence = 0; sentence < rows.size(); ++sentence) {
        crossSpans[sentence].firstKey = rows[sentence].firstSource;
        crossSpans[sentence].keys = rows[sentence].sources;
        crossSpans[sentence].sourceKey = rows[sentence].sourceKey;
        if (memory.written.empty())
            continue;
        auto& span = selfSpans[sentence];
        span.firstKey = rows[sentence].firstWritten;
        span.keys = span.position + span.queries;
        for (auto key = span.position; key < span.keys; ++key)
            cacheRows.push_back(span.firstKey + key);
    }
    auto context = selfAttentionContext(model, AttentionKind::Decoder, batch, selfSpans);
    const StandIns standIns({.spans = crossSpans}, {AttentionKind::Decoder, options.resumeFrom.layer}, pass);
    context.standIns = &standIns;
    context.crossPlan = makePlan(std::move(crossSpans));
    context.memory = &memory;
    if (!cacheRows.empty())
        context.cacheRows = indexTensor(cacheRows, model.device());
    return runStack(model.decoder, batch, context, pass, options);
}

Tensor decodeWhole(const TokenBatch& targets, const TokenBatch& sources, const Tensor& encoded, const Pass& pass,
                   const StackOptions& options) {
    std::vector<MemoryRows> rows;
    rows.reserve(sources.spans.size());
    for (const auto& source : sources.spans)
        rows.push_back({source.firstKey, source.keys, 0, source.sourceKey});
    return decode(targets, {projectSource(pass.variant.model(), encoded, options.resumeFrom.layer)}, rows, pass,
                  options);
}

} // namespace headscope
