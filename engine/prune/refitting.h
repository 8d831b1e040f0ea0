#pragma once

#include "engine/prune/calibration.h"

namespace headscope {

/// Gives the mask weights that make up for its heads. From the first branch that lost one, each output projection in
/// turn is fitted to bring the residual stream back to the original model's. It starts from the original weights, so
/// the result does not depend on the order in which the heads went.
Steps refit(const Calibration& calibration, HeadMask& mask, const Stage& stage);

double refittedWeightBytes(const Model& model);
/// The memory that refit() takes at its peak, the new weights included.
double refittingBytes(const Model& model, std::int64_t tokens);

} // namespace headscope
