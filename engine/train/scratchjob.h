#pragma once

#include "engine/core/listener.h"
#include "engine/core/pace.h"
#include "engine/core/ranks.h"
#include "engine/jobs/job.h"
#include "engine/train/training.h"

namespace headscope {

std::unique_ptr<Job> createScratchJob(ScratchRequest request, Pace pace, std::shared_ptr<Ranks> ranks,
                                      Listener<ScratchUpdate> listener);

} // namespace headscope
