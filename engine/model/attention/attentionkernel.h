#pragma once

#include "engine/model/attention/attentionspan.h"
#include "engine/model/kernels/cpukernels.h"

/// Attention on packed rows, read in place. Each function runs on one thread.
namespace headscope::kernels {

struct Attention {
    Rows query;
    Rows key;
    Rows value;
    /// A stepwise problem may have these in their place.
    RowsOf<Bfloat> halfKey;
    RowsOf<Bfloat> halfValue;
    float* output = nullptr; ///< Dense, [queries, heads * headSize].
    std::int64_t heads = 0;
    std::int64_t headSize = 0;
    /// For each head, which of the key's and the value's it reads. Null if each has its own.
    const std::int64_t* keyValueOfHead = nullptr;
    float scale = 1;
    bool isCausal = false;
    /// The largest distance that a query sees.
    std::int64_t reach = 0;
    /// Each query is computed as if it were its span's only one.
    bool isStepwise = false;
    Rows positionBias; ///< A row per head, or no data.
    std::int64_t biasReach = 0;
};

void attend(const Attention& problem, const AttentionSpan& span, std::int64_t firstHead, std::int64_t endHead);

/// What a backward pass adds to. Each is dense, with a row's features for every head, even where heads share
/// their keys.
struct AttentionGradients {
    Rows output; ///< Given.
    float* query = nullptr;
    float* key = nullptr;
    float* value = nullptr;
    float* positionBias = nullptr; ///< May be null.
};

/// Computes the weights again, so that the forward pass need not keep them.
void attendBackward(const Attention& problem, const AttentionGradients& gradients, const AttentionSpan& span,
                    std::int64_t head);

} // namespace headscope::kernels
