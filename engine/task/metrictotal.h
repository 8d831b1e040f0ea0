#pragma once

#include "engine/core/evaluation.h"
#include "engine/task/outcome.h"

namespace headscope {

/// An example's part in a metric that is a mean: that is the sum of the values over the sum of the weights.
struct MetricShare {
    double value = 0;
    double weight = 1;
};

/// Of a perplexity, that of its logarithm. Nothing for a metric that is no mean.
MetricShare shareOf(Metric metric, const Outcome& outcome);

/// What one metric sums over examples. The outcomes must outlive it.
class MetricTotal {
public:
    explicit MetricTotal(Metric metric) : m_metric(metric) {}

    MetricTotal& operator+=(const Outcome& outcome);
    double score() const;

private:
    Metric m_metric;
    double m_sum = 0;
    double m_weight = 0;
    LabelCounts m_labels;
    BleuCounts m_bleu;
    ChrfCounts m_chrf;
    EntityCounts m_entities;
    std::vector<const Outcome*> m_outcomes;
};

} // namespace headscope
