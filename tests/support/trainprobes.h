#pragma once

#include <vector>

namespace headscope::test {

/// So many draws of one Hard Concrete gate.
std::vector<float> drawsOfGate(double logOdds, int count);
double openProbabilityOfGate(double logOdds);
double testValueOfGate(double logOdds);

/// The batches of so many steps, as indices into the lengths.
std::vector<std::vector<int>> batchesOf(const std::vector<int>& lengths, int batchTokens, int steps);
/// Of dropout on ones: the share of zeros, and the mean.
std::pair<double, double> zerosAndMeanAfterDropout(double rate);

} // namespace headscope::test
