#pragma once

#include "engine/analyses/prune/pruningcurve.h"
#include "engine/study/fields.h"

namespace headscope {

/// Keys of the study format that gates and dynamics have too.

void transfer(const Archive& archive, PruneRequest& request);
void transfer(const Archive& archive, PruningPlan& plan);
void transfer(const Archive& archive, DataSplit& split);
void transfer(const Archive& archive, GateTarget& target);
void transfer(const Archive& archive, GatesRequest& request);

} // namespace headscope
