#pragma once

#include "engine/prune/prunerequest.h"
#include "engine/task/dropbudget.h"

/// What a largest drop asks of the data. These read only what is immutable in a workspace.
namespace headscope {

/// Of a request that has a largest drop and its metrics. Without labels, the rare classes are not known yet.
DropBudget budgetOf(const Workspace& data, const PruneRequest& request);

/// The fewest selection examples that could show the budget to hold. `baseline` is the original model's figure, where
/// that is known.
double examplesNeeded(const Workspace& data, const DropBudget& budget, std::optional<double> baseline = {});

/// The smallest budget that so many selection examples could show to hold.
double finestDropOf(const Workspace& data, const DropBudget& budget, int selection, std::optional<double> baseline);
/// A few sentences on what so many selection examples can show, and on how large a file their `budget` needs.
std::string forecastOf(const Workspace& data, const PruneRequest& request, const DropBudget& budget, int selection,
                       std::optional<double> baseline);

} // namespace headscope
