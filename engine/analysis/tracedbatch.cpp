#include "engine/analysis/tracedbatch.h"

#include "engine/analysis/gradients.h"

#include <ATen/ops/arange.h>

namespace headscope {

TracedBatch::TracedBatch(const std::vector<Item>& items, Pass pass) : ForcedBatch(pass.variant.model(), items) {
    pass.tape = &tape;
    encoded = encode(sources, pass);
    inputBranches = tape.size();
    lastStates = finalStates(encoded, pass);
    requireFinite(lastStates);
    predicting = predictingStates(lastStates, pass);
}

std::vector<GateGradients> TracedBatch::gateGradients(const Tensor& output, const Tensor& seed) const {
    std::vector<GateGradients> layers;
    std::vector<Tensor> headOutputs;
    for (const auto& branch : tape) {
        if (branch.hasHeads()) {
            layers.push_back({branch.attention});
            headOutputs.push_back(branch.hidden);
        }
    }
    if (layers.empty())
        return layers;
    const auto gradients = gradientsOf(output, seed, headOutputs);
    for (std::size_t index = 0; index < layers.size(); ++index) {
        // A gate's gradient is the head's output times the gradient at that output.
        const auto heads = std::ssize(layers[index].attention->heads);
        auto& values = layers[index].values;
        values = (headOutputs[index].detach() * gradients[index]).unflatten(1, {heads, -1}).sum(2);
        // Where only the pooled tokens ran, the others have no effect.
        if (const auto& tokens = queriesOf(layers[index].attention->id.kind); values.size(0) < std::ssize(tokens.ids))
            values = values.new_zeros({std::ssize(tokens.ids), heads})
                         .index_put_({indexTensor(tokens.firstRows(), model.device())}, values);
    }
    return layers;
}

Sentences TracedBatch::byItem(AttentionKind kind) const {
    auto items = queriesOf(kind).sentenceOfEachRow();
    for (auto& item : items)
        item = itemOfSentence[item];
    return {items, model.device()};
}

Sentences TracedBatch::byToken(AttentionKind kind) const {
    const auto& queries = queriesOf(kind);
    const auto idsOf = [&queries](const AttentionSpan& span) {
        return std::span(queries.ids).subspan(span.firstQuery, span.queries);
    };
    std::vector<std::int64_t> tokens;
    tokens.reserve(queries.ids.size());
    std::int64_t next = 0;
    for (std::int64_t sentence = 0; sentence < std::ssize(queries.spans); ++sentence) {
        const auto& first = queries.spans[itemOfSentence[sentence]];
        const auto own = idsOf(queries.spans[sentence]);
        const auto shared =
            itemOfSentence[sentence] == sentence ? 0 : std::ranges::mismatch(own, idsOf(first)).in1 - own.begin();
        for (std::int64_t position = 0; position < std::ssize(own); ++position)
            tokens.push_back(position < shared ? first.firstQuery + position : next++);
    }
    return {tokens, model.device()};
}

Sentences::Sentences(const TokenBatch& batch, at::Device device)
    : m_count(std::ssize(batch.spans)), m_sentenceOfRow(indexTensor(batch.sentenceOfEachRow(), device)) {}

Sentences::Sentences(std::int64_t count, at::Device device)
    : m_count(count), m_sentenceOfRow(at::arange(count, at::TensorOptions(at::kLong).device(device))) {}

Sentences::Sentences(const std::vector<std::int64_t>& sentenceOfRow, at::Device device)
    : m_count(sentenceOfRow.empty() ? 0 : std::ranges::max(sentenceOfRow) + 1),
      m_sentenceOfRow(indexTensor(sentenceOfRow, device)) {}

Tensor Sentences::sum(const Tensor& rows) const {
    return rows.new_zeros({m_count, rows.size(1)}).index_add_(0, m_sentenceOfRow, rows);
}

} // namespace headscope
