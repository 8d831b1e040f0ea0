#pragma once

#include "engine/analyses/gates/gatelevels.h"
#include "engine/core/listener.h"
#include "engine/jobs/job.h"

namespace headscope {

std::unique_ptr<Job> createGatesJob(std::shared_ptr<Workspace> data, GatesRequest request,
                                    Listener<GatesUpdate> listener);

} // namespace headscope
