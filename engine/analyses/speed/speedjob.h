#pragma once

#include "engine/core/listener.h"
#include "engine/core/speed.h"
#include "engine/jobs/job.h"

namespace headscope {

class Workspace;

std::unique_ptr<Job> createSpeedJob(std::shared_ptr<Workspace> workspace, SpeedRequest request,
                                    Listener<Speed> listener);

} // namespace headscope
