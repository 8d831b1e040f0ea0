#pragma once

#include "engine/model/tensor.h"

/// Louizos et al.'s distribution of a gate, with Voita et al.'s constants. Its one parameter is `logOdds`.
namespace headscope::hardconcrete {

/// Logistic noise that depends on the key alone.
float noiseOf(std::uint64_t key);
/// From 0 to 1, both included, and differentiable in between.
Tensor draw(const Tensor& logOdds, const Tensor& noise);
/// That a draw is not zero.
Tensor openProbability(const Tensor& logOdds);
/// The gate once training is over.
double testValue(double logOdds);

} // namespace headscope::hardconcrete
