#pragma once

#include "engine/analyses/prune/pruningcurve.h"
#include "engine/core/origin.h"

/// What the engine publishes, made into curves. These read no file.
namespace headscope {

CurvePoint curvePointOf(PrunePoint measured, const WorkspaceHandle& workspace);
/// The texts that a run on this data does not hold out.
TextSet textsUsed(const PruningData& data, const DataSplit& split);
/// `wasPicked` if the user chose the point with the curve in sight, and no budget did.
MaskOrigin originOf(const PruningCurve& curve, const CurvePoint& point, bool wasPicked);
/// What a plan with a largest drop can show with its data. `baseline` is the original model's figure, if it is known.
std::string forecastOf(const PruningPlan& plan, std::optional<double> baseline);
/// The smallest such drop that its data could show to hold.
double finestDropOf(const PruningPlan& plan, std::optional<double> baseline);
/// The latest paired timing of a model with this mask's cut, if the study has one.
std::optional<Speed> timingOf(const Study& study, const HeadMask& mask);

} // namespace headscope
