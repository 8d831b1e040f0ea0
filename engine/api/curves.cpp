#include "engine/api/curves.h"

#include "engine/api/session.h"

#include <algorithm>

namespace headscope {
namespace {

/// What the evaluation compared with.
Evaluation baselineOf(const Evaluation& evaluation) {
    Evaluation baseline{{}, evaluation.done, evaluation.total, evaluation.beam};
    for (const auto& estimate : evaluation.estimates)
        baseline.estimates.push_back({estimate.metric, estimate.baseline, estimate.baseline});
    return baseline;
}

} // namespace

CurvePoint curvePointOf(PrunePoint measured, const WorkspaceHandle& workspace) {
    CurvePoint point{std::move(measured)};
    point.measured.evaluation.outputs = std::vector<std::string>();
    point.weights = point.mask().weights() ? point.mask().weights()->description : "";
    point.footprint = footprintOf(workspace, point.mask(), SpeedRequest().length);
    return point;
}

PruningCurve gatesCurveOf(const PruningPlan& plan, const GatesRequest& request, const GatesUpdate& update) {
    PruningCurve curve{.plan = plan,
                       .status = PruningCurve::Status::Finished,
                       .split = update.split,
                       .points = {curvePointOf({baselineOf(update.result->evaluation)}, plan.calibration)},
                       .gates = request};
    // They would keep caches and weights alive.
    curve.split.reportingSet.reset();
    curve.gates->control.reset();
    return curve;
}

CurvePoint& insertLevel(PruningCurve& curve, const GateLevel& level) {
    auto& points = curve.points;
    std::erase_if(points, [&level](const CurvePoint& point) { return point.target == level.target; });
    auto point = curvePointOf({level.evaluation}, curve.plan.calibration);
    point.target = level.target;
    if (const auto& weights = level.mask().weights())
        point.trained = weights->overrides;
    const auto after = std::ranges::upper_bound(points, point.mask().count(), {},
                                                [](const CurvePoint& other) { return other.mask().count(); });
    return *points.insert(after, std::move(point));
}

} // namespace headscope
