#include "app/cli/prunereport.h"

#include "app/cli/figures.h"
#include "engine/api/curves.h"

#include <algorithm>
#include <fmt/core.h>

namespace headscope::cli {

std::string PruneReport::add(PruneUpdate update) {
    m_split = std::move(update.split);
    if (!update.point)
        return m_split.description;
    if (!m_points.empty())
        m_points.back().evaluation.mask = last().mask().withOriginalWeights();
    m_points.push_back(std::move(*update.point));
    m_weights.push_back(last().mask().weights() ? last().mask().weights()->description : "");
    const auto& estimate = last().evaluation.estimates.front();
    return fmt::format("Heads removed: {}. {}: {:.{}f}", last().mask().count(), metricTitle(estimate.metric),
                       estimate.value, metricDecimals(estimate.metric));
}

/// Of the heads of the chosen kinds.
double PruneReport::shareOf(const PrunePoint& point) const {
    const auto removed = std::ranges::count_if(point.mask().offHeads(), [this](HeadId head) {
        return m_request.kinds.empty() || m_request.kinds.contains(head.layer.kind);
    });
    return static_cast<double>(removed) / std::max(1, headsOfKinds(m_request, m_layout));
}

Json PruneReport::jsonOf(const PrunePoint& point) const {
    Json json{{"heads_removed", point.mask().count()}, {"share", shareOf(point)}, {"removed", namesOf(point.mask())}};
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

std::string PruneReport::curveTable() const {
    const auto metric = last().evaluation.estimates.front().metric;
    const int decimals = metricDecimals(metric);
    auto text = fmt::format("{:>7} {:>6} {:>12} {:>9} {:>22}", "removed", "share", metricTitle(metric), "change",
                            "95% interval");
    if (last().selection)
        text += fmt::format(" {:>13}", "in selection");
    if (!last().overSeeds.empty())
        text += fmt::format("  over {} seeds: mean (range)", m_request.seeds);
    for (const auto& point : m_points) {
        const auto& estimate = point.evaluation.estimates.front();
        text +=
            fmt::format("\n{:>7} {:>5.0f}% {:>12.{}f} {:>+9.{}f} {:>22}", point.mask().count(), 100 * shareOf(point),
                        estimate.value, decimals, estimate.change(), decimals, intervalText(estimate));
        if (point.selection)
            text += fmt::format(" {:>+13.{}f}", point.selection->change(), decimals);
        if (!point.overSeeds.empty()) {
            const auto& draws = point.overSeeds.front();
            text +=
                fmt::format("  {0:.{3}f} ({1:.{3}f} to {2:.{3}f})", draws.mean, draws.lowest, draws.highest, decimals);
        }
    }
    return text + '\n';
}

Report PruneReport::report(double seconds) const {
    const auto& mask = last().mask();
    const auto weights = mask.weights() ? mask.weights()->description : "original";
    Json json{{"method", pruneMethodName(m_request.method)},
              {"heads", headsOfKinds(m_request, m_layout)},
              {"weights", weights},
              {"examples", m_split.reporting},
              {"split",
               {{"calibration", m_split.calibration},
                {"selection", m_split.selection},
                {"reporting", m_split.reporting},
                {"one_file", m_split.isOneFile}}}};
    json.update(jsonOf(last()));
    for (const auto& point : m_points)
        json["curve"].push_back(jsonOf(point));
    json["seconds"] = seconds;
    auto text = curveTable();
    if (!mask.isEmpty())
        text += fmt::format("\nRemoved: {}\nWeights: {}\n\n{}", mask.spelling(m_layout), weights,
                            toTable(last().evaluation.estimates, true));
    return {json, text + fmt::format("\n{}\nMethod: {}; {:.1f} s\n", m_split.description,
                                     pruneMethodName(m_request.method), seconds)};
}

CsvTable PruneReport::csv() const {
    CsvTable table{withEstimateColumns({"method", "heads_removed", "share"})};
    table.front().insert(table.front().end(), {"seeds_mean", "seeds_lowest", "seeds_highest", "removed"});
    for (const auto& point : m_points) {
        for (std::size_t index = 0; index < point.evaluation.estimates.size(); ++index) {
            auto row = withEstimate({pruneMethodName(m_request.method), point.mask().count(), shareOf(point)},
                                    point.evaluation.estimates[index]);
            if (point.overSeeds.empty())
                row.resize(row.size() + 3);
            else
                row.insert(row.end(), {point.overSeeds[index].mean, point.overSeeds[index].lowest,
                                       point.overSeeds[index].highest});
            row.emplace_back(point.mask().spelling(m_layout));
            table.push_back(std::move(row));
        }
    }
    return table;
}

PruningCurve PruneReport::curveOn(const WorkspaceHandle& calibration) const {
    PruningCurve curve{.plan = {calibration, m_request}, .status = PruningCurve::Status::Finished, .split = m_split};
    for (std::size_t index = 0; index < m_points.size(); ++index)
        curve.points.emplace_back(curvePointOf(m_points[index], calibration)).weights = m_weights[index];
    return curve;
}

} // namespace headscope::cli
