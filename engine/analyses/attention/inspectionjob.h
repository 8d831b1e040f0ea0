#pragma once

#include "engine/core/inspection.h"
#include "engine/core/listener.h"
#include "engine/jobs/job.h"

namespace headscope {

class Workspace;

/// Runs one sentence with and without the mask, and records every head's attention.
std::unique_ptr<Job> createInspectionJob(std::shared_ptr<Workspace> workspace, InspectionRequest request,
                                         Listener<Inspection> listener);

} // namespace headscope
