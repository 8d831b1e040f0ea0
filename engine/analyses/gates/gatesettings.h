#pragma once

#include "engine/train/gaterequest.h"
#include "engine/train/runfolder.h"

namespace headscope {

/// With the defaults filled in, the steps among them, and with the heads off that the checkpoint has silenced.
/// `positions` are the training examples. Throws InputError.
GatesRequest settled(GatesRequest request, const Workspace& data, const std::vector<int>& positions,
                     const Workspace& heldOut);
/// Of a settled request: all that the levels in one folder share.
RunSettings settingsOf(const GatesRequest& request, const Workspace& data, const std::vector<int>& positions);

} // namespace headscope
