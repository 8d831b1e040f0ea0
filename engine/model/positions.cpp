#include "engine/model/positions.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/scalar_tensor.h>

namespace headscope {

Tensor sinusoidalPositions(std::int64_t positions, std::int64_t width) {
    const auto frequencies =
        (at::arange(0, width, 2, at::kDouble) * (-std::log(10000.0) / static_cast<double>(width))).exp();
    const auto angles = at::arange(positions, at::kDouble).outer(frequencies);
    return at::cat({angles.sin(), angles.cos().narrow(1, 0, width / 2)}, 1).to(at::kFloat);
}

Tensor fairseqPositions(std::int64_t positions, std::int64_t width) {
    const auto half = width / 2;
    const auto frequencies =
        (at::arange(half, at::kFloat) * (-std::log(10000.0) / static_cast<double>(half - 1))).exp();
    const auto angles = at::arange(positions, at::kFloat).outer(frequencies);
    return at::cat({angles.sin(), angles.cos(), angles.new_zeros({positions, width % 2})}, 1);
}

Tensor biasByDistance(const Tensor& table, std::int64_t maxDistance, Direction direction) {
    const bool looksAhead = direction == Direction::Both;
    const auto buckets = looksAhead ? table.size(0) / 2 : table.size(0);
    const auto exact = buckets / 2;
    const auto reach = std::max(maxDistance, buckets);
    const auto offset = at::arange(-reach, reach + 1, at::kLong);
    const auto distance = looksAhead ? offset.abs() : (-offset).clamp_min(0);
    // Single precision, in Transformers' order of operations: some distances lie exactly on a bucket's edge.
    const auto logarithmic = (distance.clamp_min(exact).to(at::kFloat) / exact).log() /
                             std::log(static_cast<double>(maxDistance) / static_cast<double>(exact)) *
                             (buckets - exact);
    auto bucket = distance.where(distance < exact, (logarithmic.to(at::kLong) + exact).clamp_max(buckets - 1));
    if (looksAhead)
        bucket = bucket + (offset > 0) * buckets;
    return table.index_select(0, bucket).t().contiguous();
}

Tensor rowsOfDistances(std::int64_t reach, std::int64_t buckets, std::int64_t maxDistance) {
    const auto exact = buckets / 2;
    const auto offset = at::arange(-reach, reach + 1, at::kLong);
    // In single precision, as above.
    const auto span =
        at::scalar_tensor(static_cast<double>(maxDistance - 1) / static_cast<double>(exact), at::kFloat).log();
    const auto logarithmic = ((offset.abs().clamp_min(exact).to(at::kFloat) / exact).log() / span * (exact - 1)).ceil();
    return (offset.where(offset.abs() <= exact, (logarithmic.to(at::kLong) + exact) * offset.sign()) + buckets)
        .clamp(0, 2 * buckets - 1);
}

} // namespace headscope
