#pragma once

#include "app/cli/command.h"

/// What Python asks of the command line's code. Each call blocks, and only one may run at a time.
namespace headscope::python {

struct Answer {
    cli::Report report;
    /// As HeldStudy::latest, so that a pruned model can be exported whatever has been asked since.
    cli::HeldStudy own;
};

/// `open`, and then every command, with their options.
cli::Json describeCommands();

cli::HeldStudy openHeldStudy(const GivenOptions& given, cli::Console& console);
/// `held` is null for a command that needs no model.
Answer runCommand(const std::string& name, const GivenOptions& given, cli::HeldStudy* held, cli::Console& console);
/// The request lacks the study.
void saveHeldStudy(const cli::HeldStudy& held, SaveRequest request, cli::Console& console);

/// Its columns and rows; null if it has no table.
cli::Json tableOf(const Answer& answer);
/// Empty if it has only text.
std::string htmlOf(const Answer& answer);

/// By layers' names, such as "enc.3".
using HeadsByLayer = std::map<std::string, std::set<int>>;
/// The heads that `text` names, in a model whose layers were built with `counts` and have lost all but `kept`.
HeadsByLayer headsNamed(const std::string& text, const std::map<std::string, int>& counts, const HeadsByLayer& kept);

} // namespace headscope::python
