#include "engine/analyses/prune/prune.h"
#include "engine/core/wording.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {
namespace {

OrderedJson shapeJson(const CurvePoint& point, const WorkspaceInfo& info) {
    const auto& cut = point.measured.cut;
    OrderedJson json{{"speed_up", point.speedUp().value_or(1)},
                     {"units_removed", unitsRemovedBy(cut, info.widths)},
                     {"layers_removed", OrderedJson::array()},
                     {"parameters", point.footprint.parameters}};
    for (const auto layer : cut.removedLayers)
        json["layers_removed"].push_back(layer.name());
    for (const auto& [layer, width] : widthsAfter(cut, info.widths))
        json["widths"][layer.name()] = width.units;
    if (const auto& speed = point.measured.speed)
        json["timing"] = {{"batch", speed->batchSize},
                          {"length", speed->length},
                          {"seconds", speed->pruned.median},
                          {"baseline_seconds", speed->original.median}};
    return json;
}

OrderedJson pointJson(const CurvePoint& placed, const PruningCurve& curve) {
    const auto& point = placed.measured;
    OrderedJson json{
        {"heads_removed", point.mask().count()}, {"share", curve.shareOf(placed)}, {"removed", namesOf(point.mask())}};
    const auto& estimates = point.evaluation.estimates;
    addEstimates(json, estimates, true);
    if (point.selection)
        addEstimates(json["selection"], {*point.selection}, true);
    if (const auto& distillation = point.distillation)
        json["distillation"] = {{"steps", distillation->steps},
                                {"best_step", distillation->bestStep},
                                {"divergence_before", distillation->divergenceBefore},
                                {"divergence", distillation->divergence}};
    if (curve.plan.request.aimsAtSpeed())
        json.update(shapeJson(placed, infoOf(curve.plan.calibration)));
    for (std::size_t index = 0; index < point.overSeeds.size(); ++index) {
        const auto& draws = point.overSeeds[index];
        json["over_seeds"][std::string(metricName(estimates[index].metric))] = {
            {"mean", draws.mean}, {"lowest", draws.lowest}, {"highest", draws.highest}, {"seeds", draws.masks}};
    }
    return json;
}

} // namespace

Chart::Point chartPointOf(const CurvePoint& point, Metric metric) {
    const auto& estimate = *point.estimate(metric);
    Chart::Point place{static_cast<double>(point.mask().count()), estimate.value};
    if (const auto* seeds = point.overSeeds(metric))
        place = {place.x, seeds->mean, Interval{seeds->lowest, seeds->highest}};
    else if (estimate.interval && !point.isOriginal())
        place.range = {estimate.baseline + estimate.interval->low, estimate.baseline + estimate.interval->high};
    return place;
}

CsvTable PruneAnalysis::table() const {
    const auto& request = curve.plan.request;
    const auto method = curve.gates ? concat("gates-", gateModeName(curve.gates->mode)) : curve.methodTitle();
    CsvTable table{withEstimateColumns({"method", "heads_removed", "share"}) +
                   CsvRow{"seeds_mean", "seeds_lowest", "seeds_highest", "removed", "kinds", "locked", "examples",
                          "beam", "selection_delta", "parameters", "file_bytes", "weights", "speed_up", "units_removed",
                          "layers_removed"}};
    for (const auto& point : curve.points) {
        const auto& [evaluation, selection, overSeeds, headline, cut, speed, distillation] = point.measured;
        for (const auto& estimate : evaluation.estimates) {
            const auto* seeds = point.overSeeds(estimate.metric);
            table.push_back(withEstimate({method, point.mask().count(), curve.shareOf(point)}, estimate) +
                            (seeds ? CsvRow{seeds->mean, seeds->lowest, seeds->highest} : CsvRow(3)) +
                            CsvRow{point.mask().spelling(curve.layout()),
                                   request.kinds.empty() ? "all" : kindsTitle(request.kinds),
                                   std::ssize(request.locked), evaluation.done,
                                   subject.info().task->decodes ? evaluation.beam : CsvCell(),
                                   selection && selection->metric == estimate.metric ? selection->change() : CsvCell(),
                                   point.footprint.parameters, point.footprint.fileBytes,
                                   point.weights.empty() ? "original" : point.weights, point.speedUp(),
                                   unitsRemovedBy(cut, subject.info().widths), std::ssize(cut.removedLayers)});
        }
    }
    return table;
}

std::vector<View> PruneAnalysis::views() const {
    const auto& last = curve.points.back().measured.evaluation;
    const auto metric = last.estimates.front().metric;
    const bool isBySpeed = curve.plan.request.aimsAtSpeed();
    const std::string axis = isBySpeed ? "measured speed-up" : "heads removed";
    Chart chart{axis, std::string(metricTitle(metric)), {{curve.title()}}};
    EstimateRows rows{axis};
    for (const auto& point : curve.points) {
        auto& place = chart.series.front().points.emplace_back(chartPointOf(point, metric));
        auto name = fmt::format("{} ({:.0f}%)", point.mask().count(), 100 * curve.shareOf(point));
        if (isBySpeed)
            name = fmt::format("{:.2f}x", place.x = point.speedUp().value_or(1));
        if (point.measured.distillation)
            name += ", distilled";
        if (const auto* seeds = point.overSeeds(metric))
            name += fmt::format(", over {1} seeds {2:.{0}f} ({3:.{0}f} to {4:.{0}f})", metricDecimals(metric),
                                seeds->masks, seeds->mean, seeds->lowest, seeds->highest);
        rows.rows.push_back({name + (point.target ? ", " + point.target->name() : ""), point.measured.evaluation.done,
                             *point.estimate(metric)});
    }
    return {{"Quality against " + axis, chart},
            {concat(metricTitle(metric), " at each point"), rows},
            {"At the last point", EstimateRows::byMetric(last.estimates, last.done)}};
}

std::string PruneAnalysis::summary() const {
    const auto& last = curve.points.back();
    const auto& cut = last.measured.cut;
    auto removed =
        concat("Removed: ", last.mask().count() > 0 ? last.mask().spelling(curve.layout()) : "no head", '\n');
    if (cut.goesBeyondHeads())
        removed += concat("Feed-forward units left: ", spellWidths(widthsAfter(cut, subject.info().widths)), '\n');
    if (!cut.removedLayers.empty())
        removed += concat("Layers removed: ", spellLayers(cut.removedLayers), '\n');
    removed += concat("Weights: ", last.weights.empty() ? "original" : last.weights, '\n');
    return concat(last.isOriginal() ? "" : removed, trimmed(curve.split.description + ' ' + curve.split.forecast),
                  "\nMethod: ", curve.title());
}

OrderedJson PruneAnalysis::json() const {
    const auto& request = curve.plan.request;
    const auto& split = curve.split;
    OrderedJson json{{"method", pruneMethodName(request.method)},
                     {"heads", headsOfKinds(request, curve.layout())},
                     {"weights", weightsName(curve.points.back().mask())},
                     {"examples", split.reporting},
                     {"split",
                      {{"calibration", split.calibration},
                       {"selection", split.selection},
                       {"reporting", split.reporting},
                       {"one_file", split.isOneFile}}},
                     {"finished", curve.isFinished}};
    json.update(pointJson(curve.points.back(), curve));
    for (const auto& point : curve.points)
        json["curve"].push_back(pointJson(point, curve));
    if (request.speedUp)
        json["speed_reached"] = curve.reachesSpeed();
    if (request.maxDrop)
        json["forecast"] = split.forecast;
    return json;
}

} // namespace headscope
