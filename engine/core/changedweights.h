#pragma once

#include "engine/core/cut.h"

#include <cstdint>
#include <memory>
#include <string>

namespace headscope {

class Overrides;

/// Weights that were fitted or trained to one mask, and that replace some of the checkpoint's.
struct ChangedWeights {
    /// As in "refitted on 800 examples of train.tsv".
    std::string description;
    /// The memory that they hold.
    std::int64_t bytes = 0;
    std::shared_ptr<const Overrides> overrides;
    /// By gradient descent, so that refitting to the mask would not give them again.
    bool isTrained = false;
    /// Null unless units or layers went with the heads.
    std::shared_ptr<const Cut> cut;

    bool operator==(const ChangedWeights&) const = default;
};

} // namespace headscope
