#pragma once

#include "app/cli/command.h"

namespace headscope::cli {

/// With its options set; null once the help or the version is printed. Throws InputError on bad usage.
std::shared_ptr<Command> parseCommandLine(const Texts& words, std::shared_ptr<Ranks> ranks);

} // namespace headscope::cli
