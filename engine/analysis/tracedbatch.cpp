#include "engine/analysis/tracedbatch.h"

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

Sentences::Sentences(const TokenBatch& batch, at::Device device)
    : m_count(std::ssize(batch.spans)), m_sentenceOfRow(indexTensor(batch.sentenceOfEachRow(), device)) {}

Sentences::Sentences(std::int64_t count, at::Device device)
    : m_count(count), m_sentenceOfRow(at::arange(count, at::kLong).to(device)) {}

Tensor Sentences::sum(const Tensor& rows) const {
    return rows.new_zeros({m_count, rows.size(1)}).index_add_(0, m_sentenceOfRow, rows);
}

} // namespace headscope
