#pragma once

#include "engine/prune/calibration.h"
#include "engine/prune/ridge.h"

namespace headscope {

/// The regression for one output projection, which is to do without the heads or units that a cut takes.
class ProjectionFit {
public:
    ProjectionFit(const Calibration& calibration, BranchId branch, const Cut& cut);

    /// The rows of `items` items from `firstItem` on: the hidden state with every head and unit in it, and what the
    /// projection should make of it.
    void add(std::size_t firstItem, std::size_t items, const Tensor& hidden, const Tensor& wanted);
    Steps solve();

    /// These two come after solve(). The projection is as Overrides takes it; `hidden` is as for add().
    Linear projection() const;
    Tensor project(const Tensor& hidden) const { return m_fitted.forward(keptPart(hidden)); }

private:
    bool losesInputs() const { return m_kept.size(0) < m_original.weight.inputs(); }
    Tensor keptPart(const Tensor& hidden) const { return losesInputs() ? hidden.index_select(1, m_kept) : hidden; }
    /// Of x'y for both regressions, that of the first or of the second.
    Tensor productsFor(const NormalEquations& equations, bool isLost) const;
    /// From the best on rows that it was not fitted to.
    Steps choosePenalty(bool isLost, double& penalty) const;

    const Calibration& m_calibration;
    BranchId m_branch;
    const Linear& m_original;
    Tensor m_kept;
    /// Over the kept inputs: the original weights, and after solve() the new ones.
    Linear m_fitted;
    /// Their outputs are what is wanted less what the original projection gives, then what the lost inputs gave.
    NormalEquations m_fitting;
    NormalEquations m_checking;
};

} // namespace headscope
