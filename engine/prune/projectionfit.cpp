#include "engine/prune/projectionfit.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/zeros_like.h>

namespace headscope {
namespace {

/// One example in so many is held back to choose the penalty.
constexpr std::size_t checkEvery = 5;
/// From the strongest, which all but keeps the weights.
constexpr std::array penalties{27.0, 3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.003};

NormalEquations equationsFor(const Linear& projection) {
    const auto& weight = projection.weight;
    return {weight.inputs() + (projection.bias.defined() ? 1 : 0), weight.outputs(), weight.device()};
}

/// [inputs, outputs], and the bias as a last row.
Tensor stacked(const Linear& projection) {
    const auto weight = projection.weight.dense();
    return projection.bias.defined() ? at::cat({weight, projection.bias.unsqueeze(0)}) : weight;
}

Linear unstacked(const Tensor& weights, const Linear& like) {
    const auto inputs = like.weight.inputs();
    Linear projection{{inputs, weights.size(1), Matrix::Use::Products, weights.device()}};
    projection.weight.fill(0, weights.narrow(0, 0, inputs).t());
    if (like.bias.defined())
        projection.bias = weights[inputs].clone();
    return projection;
}

} // namespace

ProjectionFit::ProjectionFit(const Calibration& calibration, BranchId branch, const std::set<HeadId>& gone)
    : m_calibration(calibration), m_branch(branch), m_original(outputProjection(*calibration.model(), branch)),
      m_kept(indexTensor(calibration.featuresWithout(gone, branch), m_original.weight.device())),
      m_fitting(equationsFor(m_original)), m_checking(equationsFor(m_original)) {}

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
        const auto y = wanted.index_select(0, rows).sub_(m_original.forward(x)).mul_(scale);
        equations.add(withIntercept(x, m_original).mul_(scale), y);
    };
    addTo(m_fitting, fitting);
    addTo(m_checking, checking);
}

Tensor ProjectionFit::keptPart(const Tensor& gram) const {
    return m_kept.size(0) == gram.size(0) ? gram : gram.index_select(0, m_kept).index_select(1, m_kept);
}

Tensor ProjectionFit::missingProducts(const Tensor& gram, const Tensor& products, const Tensor& w) const {
    return (w.defined() ? products - gram.mm(w) : products).index_select(0, m_kept);
}

/// The change to the weights by which the kept heads do the work of the others, as far as they can. Undefined if all
/// are kept.
Tensor ProjectionFit::takeOver(const Tensor& gram) const {
    if (m_kept.size(0) == gram.size(0))
        return {};
    auto change = stacked(m_original).neg().index_fill_(0, m_kept, 0);
    if (m_kept.size(0) > 0)
        change.index_copy_(0, m_kept,
                           Ridge(keptPart(gram), slightPenalty).solve(-gram.index_select(0, m_kept).mm(change)));
    return change;
}

Steps ProjectionFit::choosePenalty(const Tensor& prior, double& penalty) const {
    const auto& directions = m_calibration.sensitivity(m_branch).directions;
    const auto along = prior.defined() ? prior.mm(directions) : prior;
    auto fitting = m_fitting.gram();
    auto checking = m_checking.gram();
    const auto fittingProducts = missingProducts(fitting, m_fitting.products().mm(directions), along);
    const auto checkingProducts = missingProducts(checking, m_checking.products().mm(directions), along);
    fitting = keptPart(fitting);
    checking = keptPart(checking);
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
    // What the lost heads did is known exactly. What went wrong upstream is mostly beyond this projection's reach, and
    // so is noise to it. Hence two regressions, each with its own penalty.
    const auto prior = takeOver(gram);
    auto weights = prior.defined() ? stacked(m_original) + prior : stacked(m_original).clone();
    if (m_kept.size(0) > 0) {
        double penalty = penalties.front();
        co_yield choosePenalty(prior, penalty);
        const Ridge ridge(keptPart(gram), penalty);
        co_yield Steps::pause;
        weights.index_add_(0, m_kept,
                           ridge.solve(missingProducts(gram, m_fitting.products() + m_checking.products(), prior)));
    }
    requireFinite(weights);
    m_fitted = unstacked(weights, m_original);
}

} // namespace headscope
