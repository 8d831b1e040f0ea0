#pragma once

#include "engine/core/listener.h"
#include "engine/jobs/job.h"
#include "engine/probe/trials.h"

namespace headscope {

class Workspace;

/// Measures the masks one after another.
std::unique_ptr<Job> createTrialsJob(std::shared_ptr<Workspace> workspace, TrialsRequest request,
                                     Listener<Trial> listener);

/// Times the start of a few of the masks, and extrapolates to all.
std::unique_ptr<Job> createTrialsTimer(std::shared_ptr<Workspace> workspace, TrialsRequest request,
                                       Listener<TimeEstimate> listener);

} // namespace headscope
