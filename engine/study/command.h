#pragma once

#include "engine/study/study.h"

namespace headscope {

enum class Paths {
    Whole,
    /// Without their folders, for others to read.
    Bare
};

/// The command that computes it again, for a POSIX shell. What that cannot repeat is said in comments above it.
/// Empty if it has none.
std::string commandOf(const Analysis& analysis, const Study& study, Paths paths = Paths::Whole);
/// The window's own options for opening this model and test set.
Texts openingOptions(const OpenRequest& request);

} // namespace headscope
