#include "engine/prune/headcosts.h"

#include "engine/prune/ridge.h"

#include <ATen/ops/linalg_inv.h>

namespace headscope {
namespace {

/// With fewer rows than so many for each feature, a fit is so close that fp32 cannot tell what it misses.
constexpr std::int64_t rowsForSinglePrecision = 2;

} // namespace

HeadCosts::HeadCosts(const Sample& sample, std::int64_t headSize) : m_headSize(headSize) {
    // In a classifier's last layer, only the pooled token counts.
    const auto rows = sample.rowScales.squeeze(1).nonzero().squeeze(1);
    const auto type = rows.size(0) < rowsForSinglePrecision * sample.outputs.size(1) ? at::kDouble : at::kFloat;
    const auto outputs = sample.outputs.index_select(0, rows).to(type);
    auto scales = sample.rowScales.index_select(0, rows).to(type);
    scales = scales / scales.mean();
    m_examples = sample.exampleOfRow.max().item<std::int64_t>() + 1;
    m_exampleOfRow = sample.exampleOfRow.index_select(0, rows);
    m_gradients = sample.gradients.index_select(0, rows).to(type);
    m_rowWeights = scales.square().squeeze(1);

    const auto features = m_gradients.size(1);
    const auto weighted = outputs * scales;
    const auto inverse = Ridge(weighted.t().mm(weighted), slightPenalty).inverse();
    const auto whitened = outputs.mm(inverse);
    m_leverages = (whitened * outputs).sum(1) * m_rowWeights;
    m_whitened = whitened.narrow(1, 0, features);
    m_precision = inverse.narrow(0, 0, features).narrow(1, 0, features).to(at::kDouble).clone();
    for (std::int64_t head = 0; head < features / headSize; ++head)
        m_costs[head] = 0;
    measure();
}

Tensor HeadCosts::inverseOfBlock(std::int64_t head) const {
    return at::linalg_inv(columnsOf(m_precision, head).narrow(0, head * m_headSize, m_headSize));
}

HeadCosts::Regression HeadCosts::regressionOf(std::int64_t head) const {
    const auto whitened = columnsOf(m_whitened, head);
    const auto missed = whitened.mm(inverseOfBlock(head).to(whitened.scalar_type()));
    return {missed, m_leverages - (missed * whitened).sum(1) * m_rowWeights};
}

void HeadCosts::measure() {
    for (auto& [head, cost] : m_costs) {
        const auto [missed, leverages] = regressionOf(head);
        // The division gives what a regression on the other rows misses of each. Where rows are few, one on all misses
        // nothing.
        const auto effects = (missed * columnsOf(m_gradients, head)).sum(1) / (1 - leverages).clamp_min(1e-6);
        const auto sum =
            m_precision.new_zeros({m_examples}).index_add_(0, m_exampleOfRow, effects.to(at::kDouble)).square().sum();
        requireFinite(sum.to(at::kFloat));
        cost = sum.item<double>();
    }
}

void HeadCosts::remove(std::int64_t head) {
    m_leverages = regressionOf(head).leverages;
    // One step of block elimination gives the inverse without the head. It also moves the head's gradient onto those
    // that now carry its output weights.
    const auto step = inverseOfBlock(head).mm(columnsOf(m_precision, head).t());
    m_precision.addmm_(columnsOf(m_precision, head).clone(), step, 1, -1);
    for (auto* rows : {&m_whitened, &m_gradients})
        rows->addmm_(columnsOf(*rows, head).clone(), step.to(rows->scalar_type()), 1, -1);
    m_costs.erase(head);
    measure();
}

} // namespace headscope
