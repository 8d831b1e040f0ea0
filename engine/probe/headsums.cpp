#include "engine/probe/scorers.h"

#include <ATen/ops/cat.h>

namespace headscope {

void PendingSums::add(const Attention& attention, const Tensor& sums, const Tensor& weight) {
    m_layers.push_back(&attention);
    m_values.insert(m_values.end(), {sums, weight.to(at::kFloat).view(1)});
}

void PendingSums::add(const Attention& attention, const Tensor& sums, double weight) {
    add(attention, sums, sums.new_full({}, weight));
}

HeadSums PendingSums::read() const {
    HeadSums sums;
    if (m_layers.empty())
        return sums;
    const auto all = at::cat(m_values).cpu();
    requireFinite(all);
    const auto values = toFloats(all);
    std::span rest(values);
    for (const auto* attention : m_layers) {
        const auto heads = attention->heads.size();
        sums.add(*attention, rest.first(heads), rest[heads]);
        rest = rest.subspan(heads + 1);
    }
    return sums;
}

void HeadSums::add(const Attention& attention, std::span<const float> sums, double weight) {
    auto head = attention.heads.begin();
    for (const float sum : sums)
        m_sums[*head++] += sum;
    m_weights[attention.id] += weight;
}

HeadSums& HeadSums::operator+=(const HeadSums& other) {
    for (const auto& [head, sum] : other.m_sums)
        m_sums[head] += sum;
    for (const auto& [layer, weight] : other.m_weights)
        m_weights[layer] += weight;
    return *this;
}

void HeadSums::merge(Ranks& ranks, const HeadLayout& layout, const Cancellation& cancellation) {
    std::vector<double> values;
    for (const auto head : layout.heads())
        values.push_back(m_sums[head]);
    for (const auto layer : layout.layers())
        values.push_back(m_weights[layer]);
    ranks.sum(values, cancellation);
    auto value = values.begin();
    for (const auto head : layout.heads())
        m_sums[head] = *value++;
    for (const auto layer : layout.layers())
        m_weights[layer] = *value++;
}

HeadScores HeadSums::means(const HeadMask& mask) const {
    HeadScores scores;
    for (const auto& [head, sum] : m_sums)
        if (const double weight = m_weights.at(head.layer); weight > 0 && !mask.isOffEverywhere(head))
            scores.set(head, sum / weight);
    return scores;
}

} // namespace headscope
