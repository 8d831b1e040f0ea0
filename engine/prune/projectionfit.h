#pragma once

#include "engine/prune/calibration.h"
#include "engine/prune/ridge.h"

namespace headscope {

/// The regression for one output projection.
class ProjectionFit {
public:
    /// The projection is to do without the heads that are `gone`.
    ProjectionFit(const Calibration& calibration, BranchId branch, const std::set<HeadId>& gone);

    /// The rows of `items` items from `firstItem` on: the hidden state with every head in it, and what the projection
    /// should make of it.
    void add(std::size_t firstItem, std::size_t items, const Tensor& hidden, const Tensor& wanted);
    Steps solve();
    /// After solve(). It has the original's shape, with zeros for the heads that are gone.
    const Linear& projection() const { return m_fitted; }

private:
    /// Of the regression for what is still missing, from the best on rows that it was not fitted to.
    Steps choosePenalty(const Tensor& prior, double& penalty) const;
    Tensor keptPart(const Tensor& gram) const;
    /// x'(y - xw) for the kept inputs.
    Tensor missingProducts(const Tensor& gram, const Tensor& products, const Tensor& w) const;
    Tensor takeOver(const Tensor& gram) const;

    const Calibration& m_calibration;
    BranchId m_branch;
    const Linear& m_original;
    Tensor m_kept;
    /// Their outputs are what is wanted less what the original projection gives, which is small beside either.
    NormalEquations m_fitting;
    NormalEquations m_checking;
    Linear m_fitted;
};

} // namespace headscope
