#include "engine/model/positions.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>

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

} // namespace headscope
