#include "engine/prune/elimination.h"

#include "engine/prune/ridge.h"

#include <ATen/ops/linalg_inv.h>
#include <numeric>

namespace headscope {
namespace {

/// One update of the whole matrix serves up to so many removals, and this share of what is left.
constexpr std::int64_t mostAtOnce = 128;
constexpr std::int64_t partsAtOnce = 12;

Tensor squareOf(const Tensor& matrix, const Tensor& places) {
    return matrix.index_select(0, places).index_select(1, places);
}

Tensor singleCosts(const Tensor& precision, const Tensor& weights) {
    return weights.square().sum(1) / precision.diagonal();
}

} // namespace

Elimination::Elimination(const Tensor& gram, const Tensor& weights)
    : m_left(weights.size(0)), m_weights(weights.to(at::kDouble)) {
    std::iota(m_left.begin(), m_left.end(), 0);
    const auto inputs = weights.size(0);
    m_precision = Ridge(gram.to(at::kDouble), slightPenalty).inverse().narrow(0, 0, inputs).narrow(1, 0, inputs);
}

Tensor Elimination::placesOf(const std::vector<std::int64_t>& inputs) const {
    std::vector<std::int64_t> places(inputs.size());
    std::ranges::transform(inputs, places.begin(), [this](std::int64_t input) {
        return std::ranges::lower_bound(m_left, input) - m_left.begin();
    });
    return indexTensor(places, m_precision.device());
}

double Elimination::costOf(const std::vector<std::int64_t>& inputs) const {
    const auto places = placesOf(inputs);
    const auto weights = m_weights.index_select(0, places);
    return (at::linalg_inv(squareOf(m_precision, places)).mm(weights) * weights).sum().item<double>();
}

void Elimination::remove(const std::vector<std::int64_t>& inputs) {
    auto staying = m_left;
    std::erase_if(staying, [&inputs](std::int64_t input) { return std::ranges::count(inputs, input) > 0; });
    const auto lost = placesOf(inputs), kept = placesOf(staying);
    const auto rows = m_precision.index_select(0, lost);
    const auto across = rows.index_select(1, kept);
    const auto shares = across.t().mm(at::linalg_inv(rows.index_select(1, lost)));
    m_weights = m_weights.index_select(0, kept).addmm_(shares, m_weights.index_select(0, lost), 1, -1);
    m_precision = squareOf(m_precision, kept).addmm_(shares, across, 1, -1);
    m_left = std::move(staying);
}

std::vector<std::int64_t> Elimination::removeCheapest() {
    const auto left = std::ssize(m_left);
    if (left == 0)
        return {};
    const auto count = std::clamp<std::int64_t>(left / partsAtOnce, 1, mostAtOnce);
    // Twins are both cheap until one has gone, so the choice is made one by one, among twice as many.
    const auto candidates = singleCosts(m_precision, m_weights).cpu().argsort().slice(0, 0, 2 * count);
    const auto places = candidates.to(m_precision.device());
    const auto precision = squareOf(m_precision, places).cpu();
    const auto weights = m_weights.index_select(0, places).cpu();
    std::vector<std::int64_t> removed;
    while (std::ssize(removed) < count) {
        const auto next = singleCosts(precision, weights).argmin().item<std::int64_t>();
        removed.push_back(m_left[candidates[next].item<std::int64_t>()]);
        const auto shares = precision[next] / precision[next][next];
        weights.addr_(shares, weights[next].clone(), 1, -1);
        precision.addr_(shares, precision[next].clone(), 1, -1);
        // It is then coupled to nothing, and dearer than any other.
        precision[next].zero_();
        precision.select(1, next).zero_();
        weights[next].fill_(1);
    }
    remove(removed);
    return removed;
}

} // namespace headscope
