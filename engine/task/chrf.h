#pragma once

#include "engine/task/counts.h"

#include <string>
#include <vector>

namespace headscope {

/// Output, reference and matching n-grams for each order from 1 to 6.
using ChrfCounts = Counts<18>;

/// sacreBLEU's defaults: characters without spaces, mixed case, beta 2, the best reference for each sentence.
ChrfCounts countChrf(const std::string& hypothesis, const std::vector<std::string>& references);
double chrfScore(const ChrfCounts& counts);
std::string chrfSignature(std::size_t references);

} // namespace headscope
