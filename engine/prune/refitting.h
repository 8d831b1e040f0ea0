#pragma once

#include "engine/prune/calibration.h"

namespace headscope {

/// Fits weights for one mask after another. The calibration must outlive it.
class Refitting {
public:
    explicit Refitting(const Calibration& calibration) : m_calibration(calibration) {}

    /// Makes the mask of the cut, with weights that make up for it. From the first branch that lost something, each
    /// output projection in turn is fitted to bring the residual stream back to the original model's. It starts from
    /// the original weights, so the result does not depend on the order in which the parts went.
    Steps refit(Cut cut, HeadMask& mask, const Stage& stage);

private:
    const Calibration& m_calibration;
    /// The original model's streams, by branch and then by batch. They spare later masks a quarter of the work, and are
    /// kept where memory is ample.
    std::vector<Tensor> m_targets;
};

/// Throws InputError unless the memory is free to refit on the set, and to rank in so much.
void requireRefittingMemory(const Workspace& calibration, double rankingBytes);
std::int64_t tokensIn(const Workspace& calibration);
double refittedWeightBytes(const Model& model);
/// The memory that refit() takes at its peak, the new weights included.
double refittingBytes(const Model& model, std::int64_t tokens);

} // namespace headscope
