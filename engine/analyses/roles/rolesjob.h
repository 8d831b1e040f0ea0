#pragma once

#include "engine/analyses/roles/rolereport.h"
#include "engine/core/listener.h"
#include "engine/jobs/job.h"

namespace headscope {

class Workspace;

/// Tests every self-attention head for every role, and publishes the complete report.
std::unique_ptr<Job> createRolesJob(std::shared_ptr<Workspace> workspace, RoleRequest request,
                                    Listener<RoleReport> listener);

} // namespace headscope
