#include "engine/model/attention/attention.h"

#include "engine/model/attention/cpuattention.h"
#include "engine/model/attention/plainattention.h"
#include "engine/model/runtime/devices.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/scaled_dot_product_attention.h>

namespace headscope {
namespace {

/// Of CUDA's fused kernels only FlashAttention takes grouped keys. Where it does not apply, LibTorch would fall back
/// to holding all weights.
bool takesGroupedKeys(const AttentionInputs& inputs, const AttentionPlan::Part& part) {
    constexpr std::int64_t largestHead = 256;
    return inputs.hasEqualGroups && !part.mask.defined() && inputs.query.scalar_type() != at::kFloat &&
           inputs.headSize() <= largestHead && hasFlashAttention(inputs.query.device().str());
}

/// Unlike narrow(), this adds no copy to the backward pass where it takes all.
Tensor positionsOf(const Tensor& heads, std::int64_t first, std::int64_t count) {
    return count == heads.size(2) ? heads : heads.narrow(2, first, count);
}

} // namespace

AttentionInputs AttentionInputs::rotated(const AttentionPlan& plan) const {
    const auto& options = plan.options();
    auto turned = *this;
    if (!options.cosines.defined() || std::exchange(turned.isRotated, true))
        return turned;
    const auto turn = [&options](const Tensor& halves) {
        return (halves * options.cosines).addcmul_(halves.flip(2), options.sines);
    };
    const auto half = options.cosines.size(3);
    for (auto* rows : {&turned.query, &turned.key}) {
        if (2 * half == headSize()) {
            *rows = turn(rows->unflatten(1, {-1, 2, half})).flatten(1);
            continue;
        }
        const auto parts = rows->unflatten(1, {-1, headSize()}).split_with_sizes({2 * half, headSize() - 2 * half}, 2);
        *rows = at::cat({turn(parts[0].unflatten(2, {2, half})).flatten(2), parts[1]}, 2).flatten(1);
    }
    return turned;
}

Tensor AttentionInputs::ungrouped(const Tensor& shared, std::int64_t dimension) const {
    return keyValueOfHead.defined() ? shared.index_select(dimension, keyValueOfHead) : shared;
}

Tensor AttentionInputs::ownBias(const Tensor& bias, std::int64_t dimension) const {
    return biasRowOfHead.defined() ? bias.index_select(dimension, biasRowOfHead) : bias;
}

Tensor attend(const AttentionInputs& inputs, const AttentionPlan& plan) {
    if (inputs.needsPlainWeights())
        return attendPlainly(inputs, plan, BackwardRules());
    return inputs.query.is_cpu() ? attendOnCpu(inputs, plan) : attendFused(inputs, plan);
}

Tensor attendFused(const AttentionInputs& projected, const AttentionPlan& plan) {
    const auto inputs = projected.rotated(plan);
    const auto& layout = plan.layout(AttentionPlan::Purpose::Fused, inputs.query);
    const auto queries = layout.queriesOf(inputs.query, inputs.headSize());
    const auto keys = layout.keysOf(inputs.key, inputs.headSize());
    const auto values = layout.keysOf(inputs.value, inputs.headSize());
    std::vector<Tensor> outputs;
    for (std::size_t bucket = 0; bucket < queries.size(); ++bucket) {
        const auto& parts = layout.buckets[bucket].parts;
        const bool isGrouped = inputs.keyValueOfHead.defined() && takesGroupedKeys(inputs, parts.front());
        const auto key = isGrouped ? keys[bucket] : inputs.ungrouped(keys[bucket], 1);
        const auto value = isGrouped ? values[bucket] : inputs.ungrouped(values[bucket], 1);
        for (const auto& [block, mask, isCausal] : parts)
            outputs.push_back(at::scaled_dot_product_attention(
                positionsOf(queries[bucket], block.firstQuery, block.queries),
                positionsOf(key, block.firstKey, block.keys), positionsOf(value, block.firstKey, block.keys),
                mask.defined() ? std::optional(inputs.ownBias(mask, 1)) : std::nullopt, /*dropout_p=*/0, isCausal,
                inputs.scale, isGrouped));
    }
    return layout.packed(std::move(outputs));
}

Tensor attendOnCpu(const AttentionInputs& projected, const AttentionPlan& plan) {
    return attendWithKernel(projected.rotated(plan), projected.ownBias(plan.options().positionBias, 0), plan);
}

} // namespace headscope
