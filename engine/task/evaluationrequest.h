#pragma once

#include "engine/core/decoding.h"
#include "engine/core/evaluation.h"
#include "engine/core/heldout.h"
#include "engine/core/slice.h"

namespace headscope {

struct EvaluationRequest {
    HeadMask mask;
    /// Empty: the task's usual ones.
    std::vector<Metric> metrics;
    DecodingOptions decoding;
    /// Parts of the set that get figures of their own too.
    std::vector<Slice> slices;
    /// Measures a seeded sample of so many examples; zero takes all.
    int examples = 0;
    /// The figures leave these out, unless the set has no others.
    TextSet leftOut;
    /// Nothing is cached for masks that may follow.
    bool isOnlyMask = false;
};

} // namespace headscope
