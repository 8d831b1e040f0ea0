#pragma once

#include "engine/core/listener.h"
#include "engine/core/pace.h"
#include "engine/core/ranks.h"
#include "engine/core/training.h"
#include "engine/jobs/job.h"

namespace headscope {

std::unique_ptr<Job> createGatesJob(std::shared_ptr<Workspace> data, GatesRequest request,
                                    Listener<GatesUpdate> listener);
std::unique_ptr<Job> createScratchJob(ScratchRequest request, Pace pace, std::shared_ptr<Ranks> ranks,
                                      Listener<ScratchUpdate> listener);
std::unique_ptr<Job> createDynamicsJob(DynamicsRequest request, Pace pace, Listener<CheckpointCurve> listener);

} // namespace headscope
