#pragma once

#include "engine/core/headmask.h"

/// What removing heads saves, by count and by the clock.
namespace headscope {

/// Of the model as a compact export of the mask would be.
struct Footprint {
    std::int64_t parameters = 0;
    /// Of the weight files. Refitted tensors count in fp32.
    std::int64_t fileBytes = 0;
    /// Multiplications and additions for one example of the length asked for.
    double operations = 0;
};

struct SpeedRequest {
    /// Each is timed with its heads cut out, in turn with the original model.
    std::vector<HeadMask> masks;
    std::vector<int> batchSizes{1, 4, 16, 64};
    /// Tokens an example, and for a translator tokens to generate. Cut to the model's limit.
    int length = 128;
    int runs = 6;
};

/// The batch on which two models are timed. Zero: as suits the data.
struct TimedWork {
    int batchSize = 0;
    int length = 0;

    bool operator==(const TimedWork&) const = default;
};

/// The seconds that one batch takes.
struct Timing {
    double median = 0;
    double fastest = 0;
    double slowest = 0;
};

/// One mask at one batch size.
struct Speed {
    /// Into the request's masks.
    int index = 0;
    int batchSize = 0;
    int length = 0;
    Timing pruned;
    Timing original;
    /// The median over the runs of the original's time over the pruned model's.
    double speedUp = 1;
    Footprint footprint;
};

/// A machine's pace changes from one timing to the next, and only a pair's ratio holds. This gives the times that
/// `speed` would have had at the pace of `reference`.
inline Speed onScaleOf(const Speed& reference, Speed speed) {
    speed.original = reference.original;
    const double factor = speed.original.median / speed.speedUp / speed.pruned.median;
    speed.pruned = {speed.pruned.median * factor, speed.pruned.fastest * factor, speed.pruned.slowest * factor};
    return speed;
}

} // namespace headscope
