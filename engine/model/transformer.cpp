#include "engine/model/transformer.h"

#include "engine/model/block.h"

namespace headscope {
namespace {

Tensor lanesOf(const std::vector<AttentionSpan>& spans, const Pass& pass) {
    if (!pass.variant.hasLanes())
        return {};
    std::vector<std::int64_t> lanes;
    for (const auto& span : spans)
        lanes.insert(lanes.end(), span.queries, span.lane);
    return indexTensor(lanes, pass.variant.model().device());
}

BlockContext firstTokensOnly(const Model& model, const TokenBatch& batch, BlockContext context) {
    std::vector<AttentionSpan> spans;
    spans.reserve(batch.spans.size());
    // Each head is a query row of its own.
    const auto heads = std::ssize(model.encoder.blocks.back().selfAttention.heads);
    for (const auto& whole : batch.spans)
        spans.push_back({std::ssize(spans) * heads, heads, whole.firstKey, whole.keys});
    context.selfPlan = makePlan(std::move(spans));
    context.keptRows = indexTensor(batch.firstRows(), model.device());
    if (context.laneOfRow.defined())
        context.laneOfRow = context.laneOfRow.index_select(0, context.keptRows);
    return context;
}

Tensor runStack(const Stack& stack, const TokenBatch& batch, BlockContext context, const Pass& pass,
                const StackOptions& options) {
    auto stream = options.resumeFrom;
    if (!stream.states.defined())
        stream.states = embed(stack, batch, pass, options.ids);
    context.heads = &stream.heads;
    while (stream.layer < std::ssize(stack.blocks) && stream.layer < options.endLayer) {
        const auto& block = stack.blocks[stream.layer];
        const bool isLast = stream.layer + 1 == std::ssize(stack.blocks);
        if (isLast && poolsEarly(pass))
            context = firstTokensOnly(pass.variant.model(), batch, std::move(context));
        const auto states = runBlock(block, stream.states, context, pass);
        if (options.onHeads)
            options.onHeads(stream.layer, stream.heads);
        stream = {stream.layer + 1, states};
        if (isLast)
            stream.states = pass.rules.normalise(stack.finalNorm, stream.states);
        if (options.onStream)
            options.onStream(stream);
    }
    return stream.states;
}

} // namespace

bool poolsEarly(const Pass& pass) {
    // Training's masks and gates have a row for each token.
    return !(pass.tape && pass.tapesEveryToken) && !pass.dropout && !pass.edits &&
           canPoolEarly(pass.variant.model().architecture);
}

Tensor encode(const TokenBatch& batch, const Pass& pass, const StackOptions& options) {
    const auto& model = pass.variant.model();
    const auto kind = model.architecture.inputKind();
    const StandIns standIns(batch, {kind, options.resumeFrom.layer}, pass, options.corruptedHeads);
    auto context = selfAttentionContext(model, kind, batch, batch.spans);
    context.standIns = &standIns;
    context.laneOfRow = lanesOf(batch.spans, pass);
    return runStack(model.stackOf(kind), batch, std::move(context), pass, options);
}

std::vector<Tensor> projectSource(const Model& model, const Tensor& encoded, const StackOptions& options) {
    std::vector<Tensor> keyValues(model.decoder.blocks.size());
    for (int layer = options.resumeFrom.layer; layer < options.endLayer && layer < std::ssize(keyValues); ++layer)
        keyValues[layer] = model.decoder.blocks[layer].crossAttention->source.forward(encoded);
    return keyValues;
}

Tensor decode(const TokenBatch& batch, const DecoderMemory& memory, const std::vector<MemoryRows>& rows,
              const Pass& pass, const StackOptions& options) {
    const auto& model = pass.variant.model();
    auto selfSpans = batch.spans;
    auto crossSpans = batch.spans;
    const bool hasCache = !memory.written.empty();
    RowCopy toCache;
    for (std::size_t sentence = 0; sentence < rows.size(); ++sentence) {
        crossSpans[sentence].firstKey = rows[sentence].firstSource;
        crossSpans[sentence].keys = rows[sentence].sources;
        crossSpans[sentence].sourceKey = rows[sentence].sourceKey;
        crossSpans[sentence].lane = rows[sentence].lane;
        if (!hasCache)
            continue;
        auto& span = selfSpans[sentence];
        span.firstKey = rows[sentence].firstWritten;
        span.keys = span.position + span.queries;
        toCache.add(span.firstQuery, span.firstKey + span.position, span.queries);
    }
    auto context = selfAttentionContext(model, AttentionKind::Decoder, batch, selfSpans,
                                        hasCache && model.architecture.hasBothStacks());
    const StandIns standIns({.spans = crossSpans}, {AttentionKind::Decoder, options.resumeFrom.layer}, pass);
    context.standIns = &standIns;
    context.laneOfRow = lanesOf(crossSpans, pass);
    context.crossPlan = makePlan(std::move(crossSpans), {.isStepwise = hasCache});
    context.memory = &memory;
    context.toCache = hasCache ? &toCache : nullptr;
    return runStack(model.decoder, batch, std::move(context), pass, options);
}

Tensor decodeWhole(const TokenBatch& targets, const TokenBatch& sources, const Tensor& encoded, const Pass& pass,
                   const StackOptions& options) {
    std::vector<MemoryRows> rows;
    rows.reserve(sources.spans.size());
    for (const auto& source : sources.spans)
        rows.push_back({source.firstKey, source.keys, 0, source.sourceKey, source.lane});
    return decode(targets, {projectSource(pass.variant.model(), encoded, options)}, rows, pass, options);
}

} // namespace headscope
