#pragma once

#include "engine/core/workspaceinfo.h"
#include "engine/hub/checkpoint.h"

namespace headscope {

/// A warning, if the model has a chat template and some prompt shows no sign of it.
std::optional<std::string> chatTemplateAdvice(const Checkpoint& checkpoint, const WorkspaceInfo& info);

} // namespace headscope
