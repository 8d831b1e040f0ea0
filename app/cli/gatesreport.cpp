#include "app/cli/gatesreport.h"

#include "app/cli/engine.h"
#include "app/cli/figures.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <fmt/core.h>

namespace headscope::cli {
namespace {

constexpr auto rowFormat = "{:<14} {:>6} {:>12} {:>11} {:>20} {:>12} {:>20}";

std::vector<std::string> roleNames(const std::set<Role>& roles) {
    std::vector<std::string> names(roles.size());
    std::ranges::transform(roles, names.begin(), roleName);
    return names;
}

Json toJson(const HeadRoles& roles) {
    auto json = Json::object();
    for (const auto& [head, own] : roles)
        json[head.name()] = roleNames(own);
    return json;
}

std::string changeText(const Estimate& estimate) {
    return fmt::format("{:+.{}f}", estimate.change(), metricDecimals(estimate.metric));
}

std::string tableRow(const std::array<std::string, 7>& cells) {
    const auto row = std::apply([](const auto&... cell) { return fmt::format(rowFormat, cell...); }, cells);
    return row.substr(0, row.find_last_not_of(' ') + 1) + '\n';
}

} // namespace

int GatesReport::keptOfGatedKinds(const HeadMask& mask) const {
    const auto kinds = gatedKinds(m_request, m_layout);
    return static_cast<int>(std::ranges::count_if(
        m_layout.heads(), [&](HeadId head) { return kinds.contains(head.layer.kind) && !mask.isOff(head); }));
}

std::string GatesReport::rowOf(const GateLevel& level) const {
    const auto& estimate = level.evaluation.estimates.front();
    const auto& compared = level.againstControl;
    std::array<std::string, 7> cells{level.target.name(), std::to_string(keptOfGatedKinds(level.mask())),
                                     spellFigure(estimate.value, estimate.metric), changeText(estimate),
                                     intervalText(estimate)};
    // The change against the control comes first.
    if (level.target.isControl() || !compared.empty())
        std::rotate(cells.begin() + 3, cells.begin() + 5, cells.end());
    if (!compared.empty()) {
        cells[3] = changeText(compared.front());
        cells[4] = intervalText(compared.front());
    }
    return tableRow(cells);
}

std::string GatesReport::detailOf(const GateLevel& level) const {
    const auto kinds = gatedKinds(m_request, m_layout);
    auto text = fmt::format("\n{} keeps {}\n", level.target.name(), spell(keptCounts(m_layout, level.mask())));
    for (const auto layer : m_layout.layers()) {
        std::vector<std::string> kept;
        for (const auto head : m_layout.heads(layer)) {
            const auto roles = level.roles.find(head);
            if (!level.mask().isOff(head))
                kept.push_back(std::to_string(head.index) +
                               (roles == level.roles.end() ? "" : " (" + join(roleNames(roles->second), ", ") + ")"));
        }
        if (kinds.contains(layer.kind))
            text += fmt::format("  {:<9} {}\n", layer.name(), kept.empty() ? "none" : join(kept, ", "));
    }
    return text + "  " + describe(roleSurvival(level)) + '\n';
}

Json GatesReport::jsonOf(const GateLevel& level) const {
    Json json{{"name", level.target.name()},
              {"headline", level.headline.sentence},
              {"lambda", valueOrNull(level.target.lambda)},
              {"keep", valueOrNull(level.target.heads)},
              {"heads_kept", keptOfGatedKinds(level.mask())},
              {"removed", namesOf(level.mask())},
              {"weights", level.mask().weights() ? level.mask().weights()->description : "original"}};
    for (const auto& [kind, counts] : keptCounts(m_layout, level.mask()))
        json["head_counts"][std::string(kindName(kind))] = counts;
    if (!level.againstControl.empty())
        addEstimates(json["against_control"], level.againstControl, true);
    addEstimates(json, level.evaluation.estimates, true);
    json["closed_at"] = Json::object();
    for (const auto& [head, step] : level.closedAt)
        json["closed_at"][head.name()] = step;
    json["roles_before"] = toJson(level.rolesBefore);
    json["roles"] = toJson(level.roles);
    const auto survival = roleSurvival(level);
    json["role_survival"] = {{"with_role", survival.withRole},
                             {"kept_with_role", survival.keptWithRole},
                             {"without_role", survival.withoutRole},
                             {"kept_without_role", survival.keptWithoutRole},
                             {"p_value", survival.pValue}};
    return json;
}

void GatesReport::add(const GatesUpdate& update, const Json& exported, double seconds) {
    const auto& level = *update.result;
    m_split = update.split;
    m_original = level.evaluation.estimates.front();
    m_seconds += seconds;
    m_rows += rowOf(level);
    if (level.target.isControl()) {
        m_control = jsonOf(level);
    } else {
        m_details += detailOf(level);
        m_headlines += level.headline.sentence + '\n';
    }
    auto& json = m_levels.emplace_back(jsonOf(level));
    json["history"] = cli::toJson(update.history, true);
    json["export"] = exported;
    json["seconds"] = seconds;
    for (const auto& point : update.history.points)
        m_csv.push_back(withPoint({level.target.name()}, point));
}

void GatesReport::addControl(const GatesUpdate& update, double seconds) {
    m_seconds += seconds;
    m_rows += rowOf(*update.result);
    m_control = jsonOf(*update.result);
}

Report GatesReport::report() const {
    const Json json{
        {"headline", m_levels.back().at("headline")},
        {"mode", gateModeName(m_request.mode)},
        {"heads", keptOfGatedKinds({})},
        {"examples", m_split.reporting},
        {"split",
         {{"training", m_split.calibration}, {"reporting", m_split.reporting}, {"one_file", m_split.isOneFile}}},
        {"levels", m_levels},
        {"control", m_control},
        {"seconds", m_seconds}};
    const bool hasControl = !m_control.is_null();
    const auto metric = m_original.metric;
    const auto table =
        tableRow({"level", "heads", std::string(metricTitle(metric)), hasControl ? "to control" : "change",
                  "95% interval", hasControl ? "to original" : "", hasControl ? "95% interval" : ""}) +
        tableRow({"original", std::to_string(keptOfGatedKinds({})),
                  fmt::format("{:.{}f}", m_original.baseline, metricDecimals(metric))}) +
        m_rows;
    return {json, fmt::format("{}\n{}{}\n{}\nEach level's model is in its folder in {}. Mode: {}; {}\n", m_headlines,
                              table, m_details, m_split.description, m_request.training.folder.string(),
                              gateModeName(m_request.mode), durationText(m_seconds))};
}

} // namespace headscope::cli
