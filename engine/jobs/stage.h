#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/listener.h"
#include "engine/jobs/steps.h"

namespace headscope {

/// What every part of a pruning or training run needs of its job.
struct Stage {
    Cancellation cancellation;
    ProgressCallback progress;

    /// For `co_yield stage.pause(...)`.
    Steps::Pause pause(const char* activity, std::int64_t done, std::int64_t total) const {
        progress({activity, done, total});
        return Steps::pause;
    }
};

} // namespace headscope
