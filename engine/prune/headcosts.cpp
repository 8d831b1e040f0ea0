#include "engine/prune/headcosts.h"

#include "engine/prune/ridge.h"

#include <ATen/ops/linalg_inv.h>

namespace headscope {

HeadCosts::HeadCosts(Sample sample, std::int64_t headSize)
    : m_headSize(headSize), m_exampleOfRow(std::move(sample.exampleOfRow)), m_gradients(std::move(sample.gradients)) {
    const auto features = m_gradients.size(1);
    const auto weighted = sample.outputs * (sample.rowScales / sample.rowScales.mean().clamp_min(1e-30));
    const auto inverse = Ridge(weighted.t().mm(weighted), slightPenalty).inverse().narrow(1, 0, features);
    m_whitened = sample.outputs.mm(inverse);
    m_precision = inverse.narrow(0, 0, features).to(at::kDouble);
    for (std::int64_t head = 0; head < features / headSize; ++head)
        m_costs[head] = 0;
    measure();
}

Tensor HeadCosts::inverseOfBlock(std::int64_t head) const {
    return at::linalg_inv(columnsOf(m_precision, head).narrow(0, head * m_headSize, m_headSize));
}

void HeadCosts::measure() {
    const auto examples = m_exampleOfRow.max().item<std::int64_t>() + 1;
    for (auto& [head, cost] : m_costs) {
        const auto missed = columnsOf(m_whitened, head).mm(inverseOfBlock(head).to(at::kFloat));
        const auto effects = missed.mul_(columnsOf(m_gradients, head)).sum(1).to(at::kDouble);
        const auto sum = effects.new_zeros({examples}).index_add_(0, m_exampleOfRow, effects).square().sum();
        requireFinite(sum.to(at::kFloat));
        cost = sum.item<double>();
    }
}

void HeadCosts::remove(std::int64_t head) {
    // One step of block elimination gives the inverse without the head. It also moves the head's gradient onto those
    // that now carry its output weights.
    const auto step = inverseOfBlock(head).mm(columnsOf(m_precision, head).t());
    m_precision.addmm_(columnsOf(m_precision, head).clone(), step, 1, -1);
    for (auto* rows : {&m_whitened, &m_gradients})
        rows->addmm_(columnsOf(*rows, head).clone(), step.to(at::kFloat), 1, -1);
    m_costs.erase(head);
    measure();
}

} // namespace headscope
