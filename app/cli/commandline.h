#pragma once

#include "app/cli/commands.h"

namespace headscope::cli {

/// The command to run, or null once help or the version is printed. Throws InputError on bad usage.
Action parseCommandLine(int argc, char** argv, Arguments& arguments);

} // namespace headscope::cli
