#include "app/cli/prunereport.h"

#include "app/cli/figures.h"
#include "engine/api/session.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <fmt/core.h>
#include <ranges>

namespace headscope::cli {

namespace {

const HeadLayout& layoutOf(const PruningCurve& curve) {
    return infoOf(curve.plan.calibration).layout;
}

/// Of the heads of the chosen kinds.
double shareOf(const PrunePoint& point, const PruningCurve& curve) {
    const auto& request = curve.plan.request;
    const auto removed = std::ranges::count_if(point.mask().offHeads(), [&request](HeadId head) {
        return request.kinds.empty() || request.kinds.contains(head.layer.kind);
    });
    return static_cast<double>(removed) / std::max(1, headsOfKinds(request, layoutOf(curve)));
}

Json jsonOf(const PrunePoint& point, const PruningCurve& curve) {
    Json json{
        {"heads_removed", point.mask().count()}, {"share", shareOf(point, curve)}, {"removed", namesOf(point.mask())}};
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

std::string curveTable(const PruningCurve& curve) {
    const auto& request = curve.plan.request;
    const auto& last = curve.points.back().measured;
    const auto metric = last.evaluation.estimates.front().metric;
    const int decimals = metricDecimals(metric);
    auto text = fmt::format("{:>7} {:>6} {:>12} {:>9} {:>22}", "removed", "share", metricTitle(metric), "change",
                            "95% interval");
    if (!last.overSeeds.empty())
        text += fmt::format("  over {} seeds: mean (range)", request.seeds);
    for (const auto& point : curve.points | std::views::transform(&CurvePoint::measured)) {
        const auto& estimate = point.evaluation.estimates.front();
        text += fmt::format("\n{:>7} {:>5.0f}% {:>12.{}f} {:>+9.{}f} {:>22}", point.mask().count(),
                            100 * shareOf(point, curve), estimate.value, decimals, estimate.change(), decimals,
                            intervalText(estimate));
        if (!point.overSeeds.empty()) {
            const auto& draws = point.overSeeds.front();
            text +=
                fmt::format("  {0:.{3}f} ({1:.{3}f} to {2:.{3}f})", draws.mean, draws.lowest, draws.highest, decimals);
        }
    }
    return text + '\n';
}

} // namespace

Report describeCurve(const PruningCurve& curve, double seconds) {
    const auto& request = curve.plan.request;
    const auto& last = curve.points.back().measured;
    const auto& mask = last.mask();
    const auto weights = mask.weights() ? mask.weights()->description : "original";
    Json json{{"method", pruneMethodName(request.method)},
              {"heads", headsOfKinds(request, layoutOf(curve))},
              {"weights", weights},
              {"examples", curve.split.reporting},
              {"split",
               {{"calibration", curve.split.calibration},
                {"selection", curve.split.selection},
                {"reporting", curve.split.reporting},
                {"one_file", curve.split.isOneFile}}}};
    json.update(jsonOf(last, curve));
    for (const auto& point : curve.points)
        json["curve"].push_back(jsonOf(point.measured, curve));
    json["finished"] = curve.status == PruningCurve::Status::Finished;
    if (request.maxDrop)
        json["forecast"] = curve.split.forecast;
    json["seconds"] = seconds;
    auto text = curveTable(curve);
    if (!mask.isEmpty())
        text += fmt::format("\nRemoved: {}\nWeights: {}\n\n{}", mask.spelling(layoutOf(curve)), weights,
                            toTable(last.evaluation.estimates, true));
    return {json, text + fmt::format("\n{}\nMethod: {}; {:.1f} s\n",
                                     trimmed(curve.split.description + ' ' + curve.split.forecast),
                                     pruneMethodName(request.method), seconds)};
}

CsvTable csvOf(const PruningCurve& curve) {
    const auto& request = curve.plan.request;
    CsvTable table{withEstimateColumns({"method", "heads_removed", "share"})};
    table.front().insert(table.front().end(), {"seeds_mean", "seeds_lowest", "seeds_highest", "removed"});
    for (const auto& point : curve.points | std::views::transform(&CurvePoint::measured)) {
        for (std::size_t index = 0; index < point.evaluation.estimates.size(); ++index) {
            auto row = withEstimate({pruneMethodName(request.method), point.mask().count(), shareOf(point, curve)},
                                    point.evaluation.estimates[index]);
            if (point.overSeeds.empty())
                row.resize(row.size() + 3);
            else
                row.insert(row.end(), {point.overSeeds[index].mean, point.overSeeds[index].lowest,
                                       point.overSeeds[index].highest});
            row.emplace_back(point.mask().spelling(layoutOf(curve)));
            table.push_back(std::move(row));
        }
    }
    return table;
}

} // namespace headscope::cli
