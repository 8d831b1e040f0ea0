#pragma once

#include "engine/task/significance.h"

namespace headscope {

/// How much worse than its baseline a model is, in a metric's points.
struct DropBounds {
    double estimate = 0;
    /// Each holds by itself with 95% confidence.
    double least = 0;
    double most = 0;
};

/// The bounds hold for few examples and few changes too, where the usual intervals are too narrow.
DropBounds boundDrop(Metric metric, const std::vector<OutcomePair>& pairs);

/// What is known of a set before any head is removed.
struct DropScale {
    Metric metric = Metric::Accuracy;
    double baseline = 0;
    double predictionsPerExample = 1;

    /// The upper bound if so many examples do not change at all.
    double finestDrop(double examples) const;
    /// The fewest for which that is within `drop`. Infinite if none will do.
    double examplesFor(double drop) const;
};

} // namespace headscope
