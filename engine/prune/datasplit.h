#pragma once

#include "engine/core/heldout.h"
#include "engine/prune/prunerequest.h"

namespace headscope {

/// Sets that share no example, not even as a repeated row.
struct SplitSets {
    std::shared_ptr<Workspace> calibration;
    /// Null without a largest drop or distillation.
    std::shared_ptr<Workspace> selection;
    /// Positions in the shuffle of all that neither selects nor reports, to distil on.
    std::vector<int> training;
    /// Holds the reporting set.
    DataSplit summary;
};

/// Throws InputError if too few examples are left for a part. A request with a largest drop must name its metrics.
SplitSets splitData(const std::shared_ptr<Workspace>& data, const PruneRequest& request);
/// How many examples would decide where to stop, if no text is repeated.
int expectedSelection(const Workspace& data, const PruneRequest& request);
/// The texts of `data` that a split does not hold out. Without a set to measure on, so many of its own report.
TextSet textsUsed(const Workspace& data, const Workspace* measured, int reporting);

/// The usual number of tokens to calibrate on, from the first of those positions.
std::shared_ptr<Workspace> calibrationFrom(const Workspace& data, const std::vector<int>& positions);

struct TrainingSplit {
    /// Positions in the shuffle of the training file.
    std::vector<int> training;
    /// Holds the held-out set. Training counts as calibration.
    DataSplit summary;
};

/// Without a set of its own to measure on, so many `examples` of `data` are held out; if zero, a tenth, up to 1,000.
/// They lead the shuffle, as splitData()'s do. Throws InputError.
TrainingSplit splitForTraining(const Workspace& data, const std::shared_ptr<Workspace>& heldOut, int examples = 0);

} // namespace headscope
