#pragma once

#include "engine/jobs/stage.h"

namespace headscope {

class Workspace;

/// For work that makes a model. Throws InputError if a classifier's examples all have one label, or if the labels look
/// swapped and the user has not listed them. Any doubt that is left goes into `warning`. The set may be null.
Steps requireSoundLabels(std::shared_ptr<Workspace> set, const Stage& stage, std::string& warning);

} // namespace headscope
