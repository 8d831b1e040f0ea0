#pragma once

#include "engine/core/listener.h"
#include "engine/jobs/job.h"
#include "engine/prune/prunerequest.h"

namespace headscope {

/// Shrinks the model step by step, calibrating on `data`, distils it if that is asked for, and publishes each point of
/// the curve once it is measured.
std::unique_ptr<Job> createPruneJob(std::shared_ptr<Workspace> data, PruneRequest request,
                                    Listener<PruneUpdate> listener);

} // namespace headscope
