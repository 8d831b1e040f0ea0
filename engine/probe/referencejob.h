#pragma once

#include "engine/core/ablation.h"
#include "engine/core/listener.h"
#include "engine/jobs/job.h"

namespace headscope {

class Workspace;

/// Records the original model's head outputs on the leading examples of the shuffle, for mean or resample ablation.
std::unique_ptr<Job> createReferenceJob(std::shared_ptr<Workspace> workspace, AblationRequest request,
                                        Listener<Ablation> listener);

} // namespace headscope
