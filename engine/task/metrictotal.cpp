#include "engine/task/metrictotal.h"

namespace headscope {

MetricTotal& MetricTotal::operator+=(const Outcome& outcome) {
    m_predictions += outcome.predictions;
    switch (m_metric) {
    case Metric::Accuracy: m_sum += outcome.correct; break;
    case Metric::MacroF1:
    case Metric::Mcc: m_labels += outcome.labels; break;
    case Metric::Bleu: m_bleu += outcome.bleu; break;
    case Metric::Chrf: m_chrf += outcome.chrf; break;
    case Metric::Loss:
    case Metric::Perplexity: m_sum += outcome.loss; break;
    case Metric::Agreement: m_sum += outcome.disagreements; break;
    case Metric::LogitDifference: m_sum += outcome.logitDifference; break;
    case Metric::Kl: m_sum += outcome.divergence; break;
    }
    return *this;
}

double MetricTotal::score() const {
    switch (m_metric) {
    case Metric::Accuracy: return 100 * m_sum / m_predictions;
    case Metric::MacroF1: return macroF1Score(m_labels);
    case Metric::Mcc: return mccScore(m_labels);
    case Metric::Bleu: return bleuScore(m_bleu);
    case Metric::Chrf: return chrfScore(m_chrf);
    case Metric::Perplexity: return std::exp(m_sum / m_predictions);
    case Metric::Agreement: return 100 - 100 * (m_sum / m_predictions);
    case Metric::Loss:
    case Metric::LogitDifference:
    case Metric::Kl: break;
    }
    return m_sum / m_predictions;
}

} // namespace headscope
