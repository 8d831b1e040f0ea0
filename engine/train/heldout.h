#pragma once

#include "engine/core/ranks.h"
#include "engine/jobs/stage.h"
#include "engine/train/training.h"

namespace headscope {

/// The set's examples with nothing computed, shared among the ranks. What it computes goes with it, and so do the
/// weights that it was computed with.
std::shared_ptr<Workspace> sharedCopyOf(const Workspace& set, std::shared_ptr<Ranks> ranks);

/// Measures the request's one mask.
Steps measure(std::shared_ptr<Workspace> set, const TrialsRequest& request, const Stage& stage, Evaluation& result);

} // namespace headscope
