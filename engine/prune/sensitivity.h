#pragma once

#include "engine/probe/tracedbatch.h"

namespace headscope {

/// A pass whose gradients tell how much the predictions feel a change: over random draws, the mean square of a
/// gradient times a change is twice the KL divergence that the change causes. It needs no labels.
struct FisherProbe : TracedBatch {
    /// Each example's draw depends on `seed` and on its text, and not on its batch.
    FisherProbe(const std::vector<Item>& items, const Pass& pass, std::uint64_t seed);

    /// With respect to tensors of the tape. Call it once.
    std::vector<Tensor> gradientsAt(const std::vector<Tensor>& tensors) const;

private:
    Tensor m_gradientAtPredictions;
};

/// [rows, columns] of 1 and -1, of which row i depends on `keys[i]` alone. At most 64 columns.
Tensor randomSigns(const std::vector<std::uint64_t>& keys, std::int64_t columns, at::Device device);

} // namespace headscope
