#include "engine/analyses/prune/curves.h"

#include "engine/api/session.h"
#include "engine/core/strings.h"
#include "engine/prune/datasplit.h"
#include "engine/prune/forecast.h"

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
    auto point = curvePointOf({.evaluation = level.evaluation, .headline = level.headline}, curve.plan.calibration);
    if (const auto earlier = std::ranges::find(points, level.target, &CurvePoint::target); earlier != points.end()) {
        // A level that is only read again has no control beside it.
        if (level.againstControl.empty() && !earlier->measured.headline.sentence.empty())
            point.measured.headline = earlier->measured.headline;
        points.erase(earlier);
    }
    point.target = level.target;
    if (const auto& weights = level.mask().weights())
        point.trained = weights->overrides;
    const auto after = std::ranges::upper_bound(points, point.mask().count(), {},
                                                [](const CurvePoint& other) { return other.mask().count(); });
    return *points.insert(after, std::move(point));
}

TextSet textsUsed(const PruningData& data, const DataSplit& split) {
    return textsUsed(*data.calibration, data.evaluation.get(), split.reporting);
}

MaskOrigin originOf(const PruningCurve& curve, const CurvePoint& point, std::string description, bool wasPicked) {
    const auto& request = curve.plan.request;
    const auto used = textsUsed(curve.plan.data(), curve.split);
    MaskOrigin origin{
        .heads = point.mask().offHeads(), .description = std::move(description), .headline = point.measured.headline};
    if (curve.method() != PruneMethod::Random || request.maxDrop)
        origin.calibratedOn = used;
    if (!point.weights.empty())
        origin.fittedOn = used;
    if (auto& sentence = origin.headline.sentence; wasPicked && !sentence.empty())
        sentence =
            replaceAll(sentence, " held-out examples", " examples") + " It was picked with these figures in sight.";
    // Heads that are named or locked may have been picked with the reported figures in sight.
    if (wasPicked || !request.off.empty() || !request.locked.empty())
        origin.lookedAt = textsOf(infoOf(curve.plan.data().reported()));
    return origin;
}

std::string forecastOf(const PruningPlan& plan, std::optional<double> baseline) {
    const auto& data = *plan.calibration;
    return forecastOf(data, plan.request, budgetOf(data, plan.request), expectedSelection(data, plan.request),
                      baseline);
}

} // namespace headscope
