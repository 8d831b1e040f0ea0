#pragma once

#include "app/cli/arguments.h"
#include "engine/core/cut.h"
#include "engine/io/statefolder.h"

namespace headscope::cli {

/// The study in which a command without --study keeps work that would otherwise be lost. The same command in the same
/// folder gets the same one, wherever its outputs go, unless their format asks for other shapes. It lies in the user's
/// state folder, and may not exist.
std::filesystem::path keptRunOf(const Arguments& arguments, Shapes shapes);

inline constexpr auto keptRunPrefix = "prune-";

} // namespace headscope::cli
