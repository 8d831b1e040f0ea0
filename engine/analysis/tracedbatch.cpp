#include "engine/analysis/tracedbatch.h"

#include <ATen/ops/arange.h>

namespace headscope {

TracedBatch::TracedBatch(const std::vector<TraceItem>& items, Pass pass) : model(pass.variant.model()) {
    const bool translates = model.architecture.task() == Task::Translation;
    for (const auto& [source, target] : items) {
        sources.add(*source);
        sourceIsContent.insert(sourceIsContent.end(), source->isContent.begin(), source->isContent.end());
        targets.insert(targets.end(), target.begin(), target.end());
        if (translates)
            decoderInputs.addShifted(model.generation.start, target);
    }
    pass.tape = &tape;
    encoded = encode(sources, pass);
    encoderBranches = tape.size();
    states = translates ? decodeWhole(decoderInputs, sources, encoded, pass) : encoded;
    requireFinite(states);
}

Sentences::Sentences(const TokenBatch& batch, at::Device device)
    : m_count(std::ssize(batch.spans)), m_sentenceOfRow(indexTensor(batch.sentenceOfEachRow(), device)) {}

Sentences::Sentences(std::int64_t count, at::Device device)
    : m_count(count), m_sentenceOfRow(at::arange(count, at::kLong).to(device)) {}

Tensor Sentences::sum(const Tensor& rows) const {
    return rows.new_zeros({m_count, rows.size(1)}).index_add_(0, m_sentenceOfRow, rows);
}

} // namespace headscope
