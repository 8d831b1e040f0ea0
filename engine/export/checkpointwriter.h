#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/listener.h"
#include "engine/io/files.h"

namespace headscope {

class CheckpointPlan;

/// Writes all but the card into `folder`, with the weights as safetensors.
void writeCheckpoint(const CheckpointPlan& plan, const fs::path& folder, const Cancellation& cancellation,
                     const ProgressCallback& progress);

} // namespace headscope
