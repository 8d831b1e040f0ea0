#pragma once

#include "engine/core/listener.h"
#include "engine/jobs/job.h"
#include "engine/task/evaluationrequest.h"

namespace headscope {

class Workspace;

/// Takes the masked model and the original through the shuffled corpus side by side, publishing paired estimates.
std::unique_ptr<Job> createEvaluationJob(std::shared_ptr<Workspace> workspace, EvaluationRequest request,
                                         Listener<Evaluation> listener);

} // namespace headscope
