#pragma once

#include "app/cli/commands.h"
#include "app/cli/engine.h"

namespace headscope::cli {

/// Prunes, or goes on from a stopped run, and exports if `exporting` has a folder. Whatever ends it, what it has
/// finished is in the report, and is kept in a study unless it was exported.
Report runPruning(Engine& engine, const Arguments& arguments, const PruningPlan& plan, const ExportRequest& exporting);

} // namespace headscope::cli
