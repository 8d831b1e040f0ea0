#pragma once

#include "engine/core/headscores.h"
#include "engine/core/listener.h"
#include "engine/jobs/job.h"

namespace headscope {

class Workspace;

/// Publishes one score's running mean.
std::unique_ptr<Job> createScoreJob(std::shared_ptr<Workspace> workspace, ScoreRequest request,
                                    Listener<ScoreMap> listener);

} // namespace headscope
