#pragma once

#include "engine/model/attention/attentionplan.h"

namespace headscope {

/// What a layer makes of DeBERTa's distances. A query meets the key of its distance to each key, and the reverse.
struct DistanceInputs {
    /// Both [heads, distances, head size].
    Tensor queries;
    Tensor keys;
    /// As in the plan's options.
    Tensor rowOfDistance;
};

/// Each [rows, its heads * head size].
struct AttentionInputs {
    Tensor query;
    Tensor key;
    Tensor value;
    std::int64_t heads = 0;
    double scale = 1;
    /// For each head, which of the key's and the value's it reads. Undefined if each has its own.
    Tensor keyValueOfHead;
    /// For each head, its row of the plan's position bias. Undefined if the layer has a head for every row.
    Tensor biasRowOfHead;
    /// As many heads share each key as any other.
    bool hasEqualGroups = true;
    std::optional<double> softCap;
    std::optional<DistanceInputs> distances;
    /// Only in a KV cache, which holds its keys so.
    bool isRotated = false;

    bool needsPlainWeights() const { return softCap || distances; }

    std::int64_t headSize() const { return query.size(1) / heads; }
    AttentionInputs rotated(const AttentionPlan& plan) const;
    /// From the key's or the value's heads, along that dimension, one for each head.
    Tensor ungrouped(const Tensor& shared, std::int64_t dimension) const;
    /// From a mask or a table with the plan's rows of bias along that dimension, those of these heads.
    Tensor ownBias(const Tensor& bias, std::int64_t dimension) const;
};

/// The heads' outputs side by side, shaped like the query. Differentiable. Unless it needs plain weights, its memory is
/// linear in the length in both directions, and it takes the faster of the two ways below.
Tensor attend(const AttentionInputs& inputs, const AttentionPlan& plan);
/// With LibTorch's fused attention, on any device.
Tensor attendFused(const AttentionInputs& projected, const AttentionPlan& plan);
/// Reads the packed rows in place.
Tensor attendOnCpu(const AttentionInputs& projected, const AttentionPlan& plan);

} // namespace headscope
