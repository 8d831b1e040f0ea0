#pragma once

#include "engine/model/backwardrules.h"

namespace headscope {

/// [spans, heads, queries, keys], from rotated queries and keys in fp32, each [spans, heads, positions, head size].
/// `position` is the first query's, counted from the first key.
Tensor plainWeights(const AttentionInputs& inputs, const Tensor& query, const Tensor& key, const Tensor& mask,
                    std::int64_t position, const BackwardRules& rules = BackwardRules());

/// As attend(), by way of the weights, for scores that no fused kernel computes.
Tensor attendPlainly(const AttentionInputs& projected, const AttentionPlan& plan, const BackwardRules& rules);

} // namespace headscope
