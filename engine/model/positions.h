#pragma once

#include "engine/model/tensor.h"

namespace headscope {

/// [positions, width]: sines in the first half, cosines in the second.
Tensor sinusoidalPositions(std::int64_t positions, std::int64_t width);

/// The same halves, with frequencies that end exactly at 1/10000.
Tensor fairseqPositions(std::int64_t positions, std::int64_t width);

enum class Direction { Both, Backward };

/// T5's bias by distance, as AttentionPlan takes it, from its table of [buckets, heads].
Tensor biasByDistance(const Tensor& table, std::int64_t maxDistance, Direction direction);

/// DeBERTa's row of its table of 2 * `buckets` distances, for each query position minus key position from -`reach` to
/// `reach`.
Tensor rowsOfDistances(std::int64_t reach, std::int64_t buckets, std::int64_t maxDistance);

} // namespace headscope
