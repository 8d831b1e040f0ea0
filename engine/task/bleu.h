#pragma once

#include "engine/core/evaluation.h"
#include "engine/task/counts.h"

#include <optional>
#include <string>
#include <vector>

namespace headscope {

/// Output length, reference length, then matches and totals for each order from 1 to 4.
using BleuCounts = Counts<10>;

/// sacreBLEU's defaults: mixed case, 13a tokens, exponential smoothing.
BleuCounts countBleu(const std::string& hypothesis, const std::vector<std::string>& references);
double bleuScore(const BleuCounts& counts);
std::optional<double> lengthRatio(const BleuCounts& counts);
std::string bleuSignature(std::size_t references);

} // namespace headscope
