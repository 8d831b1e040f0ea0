#pragma once

#include "engine/io/files.h"

namespace headscope {

/// Where unfinished work is kept that has no place of its own. It may not exist.
fs::path stateFolder();

inline constexpr int mostStateFiles = 10;
/// Of the files there whose names begin so, it keeps the latest. Returns those that it removed.
std::vector<fs::path> removeOldStateFiles(std::string_view prefix);

} // namespace headscope
