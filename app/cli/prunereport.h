#pragma once

#include "app/cli/commands.h"
#include "engine/analyses/prune/pruningcurve.h"
#include "engine/core/csv.h"

/// A pruning curve that has at least the original model's point, for programs and for people.
namespace headscope::cli {

Report describeCurve(const PruningCurve& curve, double seconds);
CsvTable csvOf(const PruningCurve& curve);

} // namespace headscope::cli
