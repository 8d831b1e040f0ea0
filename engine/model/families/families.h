#pragma once

#include "engine/model/architecture.h"

namespace headscope {

/// Reads config.json. Throws InputError for a family, task or option that is not supported.
Architecture describeCheckpoint(const fs::path& folder);

Architecture describeBert(const Config& config);
Architecture describeDistilBert(const Config& config);
Architecture describeT5(const Config& config);
Architecture describeMarian(const Config& config);

// Shared by the descriptions.
std::optional<Activation> activationNamed(const std::string& name);
Activation readActivation(const Config& value, const std::string& fallback);
int headSizeOf(int width, const Config& headCount, int fallback);
std::vector<std::string> readLabels(const Config& config);

} // namespace headscope
