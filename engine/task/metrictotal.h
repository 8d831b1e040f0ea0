#pragma once

#include "engine/core/evaluation.h"
#include "engine/task/outcome.h"

namespace headscope {

/// What one metric sums over examples.
class MetricTotal {
public:
    explicit MetricTotal(Metric metric) : m_metric(metric) {}

    MetricTotal& operator+=(const Outcome& outcome);
    double score() const;

private:
    Metric m_metric;
    double m_sum = 0;
    double m_predictions = 0;
    LabelCounts m_labels;
    BleuCounts m_bleu;
    ChrfCounts m_chrf;
};

} // namespace headscope
