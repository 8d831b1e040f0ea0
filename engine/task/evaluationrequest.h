#pragma once

#include "engine/core/decoding.h"
#include "engine/core/evaluation.h"
#include "engine/core/slice.h"

namespace headscope {

struct EvaluationRequest {
    HeadMask mask;
    /// Empty: the task's usual ones.
    std::vector<Metric> metrics;
    DecodingOptions decoding;
    /// Parts of the set that get figures of their own too.
    std::vector<Slice> slices;
};

} // namespace headscope
