#pragma once

#include "engine/analyses/sentences/sentencerows.h"
#include "engine/core/listener.h"
#include "engine/jobs/job.h"

namespace headscope {

class Workspace;

std::unique_ptr<Job> createSentenceJob(std::shared_ptr<Workspace> workspace, SentenceRequest request,
                                       Listener<SentenceReport> listener);

} // namespace headscope
