#pragma once

#include "engine/model/architecture.h"

namespace headscope {

/// Training often saves weights beside the config of the model that it began with. Returns the config that the
/// folder's weights call for, and adds a note; or nothing, if they fit or are not there yet. `candidates` are the
/// family's tasks with labels, described with the same config.
std::optional<Config> configForWeights(const fs::path& folder, const Architecture& described,
                                       const std::vector<Architecture>& candidates, std::vector<std::string>& notes);

} // namespace headscope
