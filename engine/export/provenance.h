#pragma once

#include "engine/hub/checkpoint.h"

#include <map>

/// What an export says and keeps of where it came from.
namespace headscope {

/// The licence keys of the source's card, each with its value or values. An adapter's card goes before its base's.
std::map<std::string, std::vector<std::string>> licenceMetadata(const Checkpoint& checkpoint);
/// The tokenizer's, the generation and the licence files, and the further chat templates.
std::vector<fs::path> copiedFiles(const Checkpoint& checkpoint);

} // namespace headscope
