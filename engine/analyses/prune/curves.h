#pragma once

#include "engine/analyses/prune/pruningcurve.h"
#include "engine/core/origin.h"

/// What the engine publishes, made into curves. These read no file.
namespace headscope {

CurvePoint curvePointOf(PrunePoint measured, const WorkspaceHandle& workspace);
/// With the original model as its only point. `update` has a result.
PruningCurve gatesCurveOf(const PruningPlan& plan, const GatesRequest& request, const GatesUpdate& update);
/// In order of heads removed, and in the place of its earlier self.
CurvePoint& insertLevel(PruningCurve& curve, const GateLevel& level);

/// The texts that a run on this data does not hold out.
TextSet textsUsed(const PruningData& data, const DataSplit& split);
/// `wasPicked` if the user chose the point with the curve in sight, and no budget did.
MaskOrigin originOf(const PruningCurve& curve, const CurvePoint& point, std::string description, bool wasPicked);
/// What a plan with a largest drop can show with its data. `baseline` is the original model's figure, if it is known.
std::string forecastOf(const PruningPlan& plan, std::optional<double> baseline);

} // namespace headscope
