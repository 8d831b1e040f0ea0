#pragma once

#include "engine/core/evaluation.h"
#include "engine/task/outcome.h"

namespace headscope {

/// Pearson's or Spearman's, of the outcomes' values with their true ones.
struct ValueCorrelation {
    /// Zero where either side is constant.
    double value = 0;
    /// For each outcome, the derivative by its weight, times their number. They sum to zero.
    std::vector<double> influences;
};

ValueCorrelation correlate(Metric metric, const std::vector<const Outcome*>& outcomes);

/// Of the ten passages with the highest values. Gains are the true values, and tied passages share theirs, as in
/// scikit-learn.
double ndcgAtTen(const Outcome& outcome);
/// One over the rank of the first with a positive true value, or zero.
double reciprocalRankAtTen(const Outcome& outcome);

} // namespace headscope
