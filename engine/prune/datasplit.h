#pragma once

#include "engine/core/pruning.h"

namespace headscope {

/// Sets that share no example, not even as a repeated row.
struct SplitSets {
    std::shared_ptr<Workspace> calibration;
    /// Null without a largest drop.
    std::shared_ptr<Workspace> selection;
    /// Holds the reporting set.
    DataSplit summary;
};

/// Throws InputError if too few examples are left for a part.
SplitSets splitData(const std::shared_ptr<Workspace>& data, const PruneRequest& request);

} // namespace headscope
