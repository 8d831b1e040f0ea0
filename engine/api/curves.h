#pragma once

#include "engine/core/pruningcurve.h"

/// What the engine publishes, made into curves. These read no file.
namespace headscope {

CurvePoint curvePointOf(PrunePoint measured, const WorkspaceHandle& workspace);
/// With the original model as its only point. `update` has a result.
PruningCurve gatesCurveOf(const PruningPlan& plan, const GatesRequest& request, const GatesUpdate& update);
/// In order of heads removed, and in the place of its earlier self.
CurvePoint& insertLevel(PruningCurve& curve, const GateLevel& level);

} // namespace headscope
