#pragma once

#include "app/cli/command.h"

namespace headscope::cli {

/// The program itself, which has no options of its own.
Syntax programSyntax();
/// Of every command, in the order of the help.
std::vector<Syntax> commandSyntaxes();

/// The command of that name with its options set. They start from `start`. Throws InputError on bad usage.
std::shared_ptr<Command> commandWith(const std::string& name, const GivenOptions& given, const Arguments& start);
/// The same for a command line; null once the help or the version is printed.
std::shared_ptr<Command> parseCommandLine(const Texts& words, const Arguments& start);

} // namespace headscope::cli
