#pragma once

#include "engine/model/attentionspan.h"

/// Loops that ATen can do only through padded copies, or without vector instructions. Each runs on one thread.
namespace headscope::kernels {

struct Rows {
    const float* data = nullptr;
    std::int64_t stride = 0;

    const float* operator[](std::int64_t row) const { return data + row * stride; }
};

struct Attention {
    Rows query;
    Rows key;
    Rows value;
    float* output = nullptr; ///< Dense, [queries, heads * headSize].
    std::int64_t heads = 0;
    std::int64_t headSize = 0;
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

/// What a backward pass adds to. Each is dense, and shaped like its counterpart in the problem.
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

/// output = values / sqrt(mean(values²) + epsilon) * weights
void normaliseByRootMeanSquare(const float* values, const float* weights, float epsilon, std::int64_t count,
                               float* output);

/// The first index of the largest value.
std::int64_t argmax(const float* values, std::int64_t count);

} // namespace headscope::kernels
