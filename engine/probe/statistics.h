#pragma once

#include "engine/core/headscores.h"

namespace headscope {

/// Undefined for fewer than three heads, or where either score is the same for all.
struct Correlation {
    std::optional<double> pearson;
    /// Ties share their mean rank.
    std::optional<double> spearman;
    /// Those that have both scores.
    int heads = 0;
};

Correlation correlate(const HeadScores& x, const HeadScores& y);
/// The mean of each layer's own correlation, over the layers that have one.
Correlation correlateWithinLayers(const HeadScores& x, const HeadScores& y);
/// Each value less its layer's mean, over its layer's standard deviation. Layers without spread are left out.
HeadScores standardisedPerLayer(const HeadScores& scores);

/// Adjusted p-values: the lowest false discovery rate at which each test passes. Where `tests` is more than there are
/// p-values, the missing ones count as 1, so a partial result can only understate what the whole will find.
HeadScores benjaminiHochberg(const HeadScores& pValues, int tests = 0);

} // namespace headscope
