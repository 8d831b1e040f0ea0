#pragma once

#include "engine/api/session.h"
#include "engine/core/headscores.h"
#include "engine/model/activation.h"
#include "engine/model/attention/attentionspan.h"
#include "engine/model/kernels/instructionsets.h"

namespace headscope::test {

struct AttentionCase {
    std::vector<AttentionSpan> spans;
    std::int64_t headSize = 0;
    bool isCausal = false;
    bool hasBias = false;
    std::int64_t reach = 100'000;
    /// Its four heads share two keys, three to one.
    bool isGrouped = false;
};

/// From the textbook's formula, on random inputs: of the CPU kernel and the fused operator with their gradients, and of
/// the weights in each form. Key rows outside the spans hold NaN.
double largestAttentionError(const AttentionCase& problem);

struct Int8Case {
    kernels::InstructionSet instructions = kernels::InstructionSet::Avx2;
    std::int64_t rows = 0;
    std::int64_t inputs = 0;
    std::int64_t outputs = 0;
    bool adds = false;
    std::optional<Activation> activation;
    /// Every weight and input is 1 or -1, the worst case for sums of 16 bits.
    bool isExtreme = false;
};

/// From the product of the rounded factors in double precision.
double largestInt8Error(const Int8Case& problem);
/// For each row of an int8 product, whether it is finite, if row 1 of its three has that value among its inputs.
std::vector<std::int64_t> finiteRowsAfter(float value);

/// Whether a product keeps every bit once its matrix is prepared for few rows. Only `rounded` weights fit in bfloat16.
bool survivesNarrowing(std::int64_t rows, std::int64_t inputs, std::int64_t outputs, bool rounded);

/// Between a score from a kept tape and from recomputed layers, relative to the largest. Throws if none is above zero.
double largestRecomputationDifference(const WorkspaceHandle& workspace, ScoreKind kind, const HeadMask& mask);

} // namespace headscope::test
