#include "engine/analysis/scorers.h"

namespace headscope {

void HeadSums::add(const Attention& attention, const Tensor& sums, double weight) {
    requireFinite(sums);
    auto head = attention.heads.begin();
    for (const float sum : toFloats(sums))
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
        if (const double weight = m_weights.at(head.layer); weight > 0 && !mask.isOff(head))
            scores.set(head, sum / weight);
    return scores;
}

} // namespace headscope
