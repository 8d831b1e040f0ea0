#pragma once

#include "engine/core/evaluation.h"
#include "engine/task/outcome.h"

namespace headscope {

struct OutcomePair {
    const Outcome* baseline;
    const Outcome* masked;
};

/// The metric of both sides, and with enough examples a 95% interval and a p-value for their difference.
/// What compares with the dense model gets no p-value: any change at all differs from that.
/// Where the pairs are only the first of `total`, the interval also allows for what the rest may hold.
Estimate compare(Metric metric, const std::vector<OutcomePair>& pairs, std::size_t total = 0);
/// The metric of both sides only.
Estimate measure(Metric metric, const std::vector<OutcomePair>& pairs);

/// For a correlation: each example's part in the change, of which that is the mean.
std::vector<double> partsOfChange(Metric metric, const std::vector<OutcomePair>& pairs);

/// McNemar's exact test: the chance of so uneven a split of fair coin flips.
double mcNemar(int gained, int lost);

} // namespace headscope
