#include "engine/prune/projectionfit.h"

#include "engine/model/narrowing.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

/// One example in so many is held back to choose the penalty.
constexpr std::size_t checkEvery = 5;
/// From the strongest, which all but keeps the weights.
constexpr std::array penalties{27.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003};

NormalEquations equationsFor(const Linear& kept, bool losesInputs) {
    const auto& weight = kept.weight;
    return {weight.inputs() + (kept.bias.defined() ? 1 : 0), weight.outputs() * (losesInputs ? 2 : 1), weight.device()};
}

std::vector<std::int64_t> inputsLeftBy(const Cut& cut, const Calibration& calibration, BranchId branch) {
    auto features = calibration.featuresLeftBy(cut, branch);
    if (outputProjection(*calibration.model(), branch).bias.defined())
        features.pop_back();
    return features;
}

/// [inputs, outputs], and the bias as a last row.
Tensor stacked(const Linear& projection) {
    const auto weight = projection.weight.dense();
    return projection.bias.defined() ? at::cat({weight, projection.bias.unsqueeze(0)}) : weight;
}

Linear unstacked(const Tensor& weights, const Linear& like) {
    const auto inputs = like.weight.inputs();
    Linear projection{{weights.narrow(0, 0, inputs), Matrix::Use::Products}};
    if (like.bias.defined())
        projection.bias = weights[inputs].clone();
    return projection;
}

} // namespace

ProjectionFit::ProjectionFit(const Calibration& calibration, BranchId branch, const Cut& cut)
    : m_calibration(calibration), m_branch(branch), m_original(outputProjection(*calibration.model(), branch)),
      m_kept(indexTensor(inputsLeftBy(cut, calibration, branch), m_original.weight.device())),
      m_fitted(losesInputs() ? withInputs(m_original, toIndices(m_kept)) : m_original),
      m_fitting(equationsFor(m_fitted, losesInputs())), m_checking(equationsFor(m_fitted, losesInputs())) {}

void ProjectionFit::add(std::size_t firstItem, std::size_t items, const Tensor& hidden, const Tensor& wanted) {
    const auto firstRow = m_calibration.firstRow(firstItem, m_branch);
    const auto scales = m_calibration.sensitivity(m_branch).rowScales.narrow(0, firstRow, hidden.size(0));
    const auto scaleOfRow = toFloats(scales);
    std::vector<std::int64_t> fitting, checking;
    for (auto item = firstItem; item < firstItem + items; ++item)
        for (auto row = m_calibration.firstRow(item, m_branch); row < m_calibration.firstRow(item + 1, m_branch); ++row)
            // In a classifier's last layer, only the pooled token counts.
            if (scaleOfRow[row - firstRow] > 0)
                (item % checkEvery == checkEvery - 1 ? checking : fitting).push_back(row - firstRow);
    const auto addTo = [&](NormalEquations& equations, const std::vector<std::int64_t>& chosen) {
        if (chosen.empty())
            return;
        const auto rows = indexTensor(chosen, hidden.device());
        const auto x = hidden.index_select(0, rows);
        const auto scale = scales.index_select(0, rows);
        const auto whole = m_original.forward(x);
        const auto kept = keptPart(x);
        auto y = wanted.index_select(0, rows).sub_(whole);
        if (losesInputs())
            y = at::cat({y, whole - m_fitted.forward(kept)}, 1);
        equations.add(withIntercept(kept, m_original).mul_(scale), y.mul_(scale));
    };
    addTo(m_fitting, fitting);
    addTo(m_checking, checking);
}

Tensor ProjectionFit::productsFor(const NormalEquations& equations, bool isLost) const {
    const auto width = m_original.weight.outputs();
    return equations.products().narrow(1, isLost ? width : 0, width);
}

Steps ProjectionFit::choosePenalty(bool isLost, double& penalty) const {
    const auto& directions = m_calibration.sensitivity(m_branch).directions;
    const auto fitting = m_fitting.gram();
    const auto checking = m_checking.gram();
    const auto fittingProducts = productsFor(m_fitting, isLost).mm(directions);
    const auto checkingProducts = productsFor(m_checking, isLost).mm(directions);
    double least = std::numeric_limits<double>::infinity();
    for (const double candidate : penalties) {
        co_yield Steps::pause;
        const double error =
            changeInError(checking, checkingProducts, Ridge(fitting, candidate).solve(fittingProducts));
        if (error >= least)
            break;
        least = error;
        penalty = candidate;
    }
}

Steps ProjectionFit::solve() {
    const auto gram = m_fitting.gram().add_(m_checking.gram());
    auto weights = stacked(m_fitted).clone();
    // What the lost inputs did is known exactly. What went wrong upstream is mostly beyond this projection's reach, and
    // so is noise to it. Hence two regressions, each with its own penalty.
    for (const bool isLost : {true, false}) {
        if (gram.size(0) == 0 || (isLost && !losesInputs()))
            continue;
        double penalty = slightPenalty;
        // Units can be about as many as the rows, and heads' features are far fewer.
        if (!isLost || m_branch.isFeedForward)
            co_yield choosePenalty(isLost, penalty);
        const Ridge ridge(gram, penalty);
        co_yield Steps::pause;
        weights += ridge.solve(productsFor(m_fitting, isLost) + productsFor(m_checking, isLost));
    }
    requireFinite(weights);
    m_fitted = unstacked(weights, m_fitted);
}

Linear ProjectionFit::projection() const {
    if (m_branch.isFeedForward || !losesInputs())
        return m_fitted;
    const auto kept = m_fitted.weight.dense();
    const auto whole = kept.new_zeros({m_original.weight.inputs(), kept.size(1)}).index_copy_(0, m_kept, kept);
    return {{whole, Matrix::Use::Products}, m_fitted.bias};
}

} // namespace headscope
