#include "engine/task/metrictotal.h"

#include "engine/task/metrics/valuemetrics.h"

namespace headscope {

MetricShare shareOf(Metric metric, const Outcome& outcome) {
    const auto predictions = static_cast<double>(outcome.predictions);
    switch (metric) {
    case Metric::Accuracy: return {100.0 * outcome.correct, predictions};
    case Metric::AccuracyNorm: return {outcome.isRightByLength ? 100.0 : 0};
    case Metric::ExactMatch: return {outcome.isExactMatch ? 100.0 : 0};
    case Metric::Loss:
    case Metric::Perplexity: return {outcome.loss, predictions};
    case Metric::LogitDifference: return {outcome.logitDifference, predictions};
    case Metric::Ndcg: return {ndcgAtTen(outcome)};
    case Metric::Mrr: return {reciprocalRankAtTen(outcome)};
    case Metric::Agreement: return {100 * (predictions - outcome.disagreements), predictions};
    case Metric::Kl:
    case Metric::Shift: return {outcome.divergence, predictions};
    case Metric::Cosine: return {predictions - outcome.divergence, predictions};
    default: return {};
    }
}

MetricTotal& MetricTotal::operator+=(const Outcome& outcome) {
    switch (m_metric) {
    case Metric::MacroF1:
    case Metric::Mcc: m_labels += outcome.labels; break;
    case Metric::Bleu: m_bleu += outcome.bleu; break;
    case Metric::Chrf: m_chrf += outcome.chrf; break;
    case Metric::EntityF1: m_entities += outcome.entities; break;
    case Metric::Pearson:
    case Metric::Spearman: m_outcomes.push_back(&outcome); break;
    default:
        const auto [value, weight] = shareOf(m_metric, outcome);
        m_sum += value;
        m_weight += weight;
    }
    return *this;
}

double MetricTotal::score() const {
    switch (m_metric) {
    case Metric::MacroF1: return macroF1Score(m_labels);
    case Metric::Mcc: return mccScore(m_labels);
    case Metric::Bleu: return bleuScore(m_bleu);
    case Metric::Chrf: return chrfScore(m_chrf);
    case Metric::EntityF1: return entityF1Score(m_entities);
    case Metric::Pearson:
    case Metric::Spearman: return correlate(m_metric, m_outcomes).value;
    case Metric::Perplexity: return std::exp(m_sum / m_weight);
    default: return m_sum / m_weight;
    }
}

} // namespace headscope
