#include "engine/analyses/prune/prune.h"
#include "engine/core/wording.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {
namespace {

OrderedJson pointJson(const CurvePoint& placed, const PruningCurve& curve) {
    const auto& point = placed.measured;
    OrderedJson json{
        {"heads_removed", point.mask().count()}, {"share", curve.shareOf(placed)}, {"removed", namesOf(point.mask())}};
    const auto& estimates = point.evaluation.estimates;
    addEstimates(json, estimates, true);
    if (point.selection)
        addEstimates(json["selection"], {*point.selection}, true);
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
                          "beam", "selection_delta", "parameters", "file_bytes", "weights"}};
    for (const auto& point : curve.points) {
        const auto& [evaluation, selection, overSeeds, headline] = point.measured;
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
                                   point.weights.empty() ? "original" : point.weights});
        }
    }
    return table;
}

std::vector<View> PruneAnalysis::views() const {
    const auto& last = curve.points.back().measured.evaluation;
    const auto metric = last.estimates.front().metric;
    Chart chart{"heads removed", std::string(metricTitle(metric)), {{curve.title()}}};
    EstimateRows rows{"heads removed"};
    for (const auto& point : curve.points) {
        chart.series.front().points.push_back(chartPointOf(point, metric));
        auto name = fmt::format("{} ({:.0f}%)", point.mask().count(), 100 * curve.shareOf(point));
        if (const auto* seeds = point.overSeeds(metric))
            name += fmt::format(", over {1} seeds {2:.{0}f} ({3:.{0}f} to {4:.{0}f})", metricDecimals(metric),
                                seeds->masks, seeds->mean, seeds->lowest, seeds->highest);
        rows.rows.push_back({name + (point.target ? ", " + point.target->name() : ""), point.measured.evaluation.done,
                             *point.estimate(metric)});
    }
    return {{"Quality against heads removed", chart},
            {concat(metricTitle(metric), " at each point"), rows},
            {"At the last point", EstimateRows::byMetric(last.estimates, last.done)}};
}

std::string PruneAnalysis::summary() const {
    const auto& last = curve.points.back();
    const auto removed = fmt::format("Removed: {}\nWeights: {}\n", last.mask().spelling(curve.layout()),
                                     last.weights.empty() ? "original" : last.weights);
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
    if (request.maxDrop)
        json["forecast"] = split.forecast;
    return json;
}

} // namespace headscope
