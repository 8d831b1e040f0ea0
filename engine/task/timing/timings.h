#pragma once

#include "engine/core/speed.h"

namespace headscope {

/// The seconds of runs that two models took in turn. Each has as many, and at least one.
struct PairedTimings {
    std::vector<double> pruned;
    std::vector<double> original;

    /// Sets the two timings and the speed-up.
    void summariseInto(Speed& speed) const;
};

} // namespace headscope
