#include "engine/model/replacements.h"

#include "engine/core/errors.h"
#include "engine/core/hashing.h"

#include <atomic>

namespace headscope {
namespace {

std::atomic<std::uint64_t> instances = 0;

} // namespace

Replacements::Replacements(std::shared_ptr<const Model> model, std::map<LayerId, Tensor> outputs,
                           std::vector<Donor> donors, std::uint64_t seed)
    : m_model(std::move(model)), m_outputs(std::move(outputs)), m_donors(std::move(donors)), m_seed(seed),
      m_serial(++instances) {}

const Replacements::Donor& Replacements::donorFor(std::uint64_t sourceKey) const {
    const auto drawn = scrambled(sourceKey ^ scrambled(m_seed)) % m_donors.size();
    // An example that drew itself would lose nothing.
    for (std::size_t step = 0; step < m_donors.size(); ++step)
        if (const auto& donor = m_donors[(drawn + step) % m_donors.size()]; donor.sourceKey != sourceKey)
            return donor;
    throw InputError("The reference set holds only the text that is being scored. Resample from a larger one.");
}

Tensor Replacements::rowsFor(const std::vector<AttentionSpan>& spans, AttentionKind kind) const {
    if (m_donors.empty())
        return {};
    std::vector<std::int64_t> rows;
    for (const auto& span : spans) {
        const auto& donor = donorFor(span.sourceKey);
        const auto& lent = kind == m_model->architecture.inputKind() ? donor.input : donor.decoder;
        for (auto position = span.position; position < span.position + span.queries; ++position)
            rows.push_back(lent.firstQuery + position % lent.queries);
    }
    return indexTensor(rows, m_model->device());
}

Tensor Replacements::outputs(LayerId layer, const Tensor& rows) const {
    return rows.defined() ? m_outputs.at(layer).index_select(0, rows) : m_outputs.at(layer);
}

} // namespace headscope
