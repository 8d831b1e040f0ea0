#include "engine/analyses/gates/gates.h"
#include "engine/analyses/gates/trainingrun.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {
namespace {

std::vector<std::string> roleNames(const std::set<Role>& roles) {
    std::vector<std::string> names(roles.size());
    std::ranges::transform(roles, names.begin(), roleName);
    return names;
}

OrderedJson rolesJson(const HeadRoles& roles) {
    auto json = OrderedJson::object();
    for (const auto& [head, own] : roles)
        json[head.name()] = roleNames(own);
    return json;
}

std::string describeKept(const GateLevel& level, const GatesRequest& request, const HeadLayout& layout) {
    const auto kinds = gatedKinds(request, layout);
    auto text = fmt::format("{} keeps {}\n", level.target.name(), spell(keptCounts(layout, level.mask())));
    for (const auto layer : layout.layers()) {
        std::vector<std::string> kept;
        for (const auto head : layout.heads(layer)) {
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

OrderedJson levelJson(const GateRun& run, int kept, const HeadLayout& layout) {
    const auto& level = *run.result();
    OrderedJson json{{"name", level.target.name()},
                     {"headline", level.headline.sentence},
                     {"lambda", valueOrNull(level.target.lambda)},
                     {"keep", valueOrNull(level.target.heads)},
                     {"heads_kept", kept},
                     {"removed", namesOf(level.mask())},
                     {"weights", run.weights}};
    for (const auto& [kind, counts] : keptCounts(layout, level.mask()))
        json["head_counts"][std::string(kindName(kind))] = counts;
    if (!level.againstControl.empty())
        addEstimates(json["against_control"], level.againstControl, true);
    addEstimates(json, level.evaluation.estimates, true);
    json["closed_at"] = OrderedJson::object();
    for (const auto& [head, step] : level.closedAt)
        json["closed_at"][head.name()] = step;
    json["roles_before"] = rolesJson(level.rolesBefore);
    json["roles"] = rolesJson(level.roles);
    const auto survival = roleSurvival(level);
    json["role_survival"] = {{"with_role", survival.withRole},
                             {"kept_with_role", survival.keptWithRole},
                             {"without_role", survival.withoutRole},
                             {"kept_without_role", survival.keptWithoutRole},
                             {"p_value", survival.pValue}};
    return json;
}

} // namespace

std::vector<const GateRun*> GateAnalysis::levels() const {
    std::vector<const GateRun*> levels;
    for (const auto& run : runs)
        if (run.result() && (showsControl || !run.target.isControl()))
            levels.push_back(&run);
    return levels;
}

int GateAnalysis::keptOfGatedKinds(const HeadMask& mask) const {
    const auto& layout = subject.info().layout;
    const auto kinds = gatedKinds(plan.request, layout);
    return static_cast<int>(std::ranges::count_if(
        layout.heads(), [&](HeadId head) { return kinds.contains(head.layer.kind) && !mask.isOff(head); }));
}

CsvTable GateAnalysis::table() const {
    CsvTable table{withPointColumns({"level"})};
    for (const auto& run : runs)
        for (const auto& point : run.latest.history.points)
            if (showsControl || !run.target.isControl())
                table.push_back(withPoint({run.target.name()}, point));
    return table;
}

std::vector<View> GateAnalysis::views() const {
    const auto metric = std::string(metricTitle(runs.front().latest.history.metric));
    Chart losses{"step", "training loss"};
    EstimateRows toControl{"level"}, toOriginal{"level"};
    for (const auto& run : runs) {
        auto& series = losses.series.emplace_back(Chart::Series{run.target.name()});
        for (const auto& point : run.latest.history.points | std::views::drop(1))
            series.points.push_back({static_cast<double>(point.step), point.loss});
        const auto* level = run.result();
        if (!level)
            continue;
        const auto name = fmt::format("{} ({} heads)", run.target.name(), keptOfGatedKinds(level->mask()));
        toOriginal.rows.push_back({name, level->evaluation.done, level->evaluation.estimates.front()});
        if (!level->againstControl.empty())
            toControl.rows.push_back({name, level->evaluation.done, level->againstControl.front()});
    }
    std::vector<View> views{{"Training loss", losses}};
    if (!toControl.rows.empty())
        views.push_back({metric + " against the control", toControl});
    views.push_back({metric + " against the original", toOriginal});
    return views;
}

std::string GateAnalysis::summary() const {
    std::string text;
    for (const auto* run : levels())
        if (!run->target.isControl())
            text += describeKept(*run->result(), plan.request, subject.info().layout);
    return concat(text, runs.back().latest.split.description, " Mode: ", gateModeName(plan.request.mode), '.');
}

std::vector<Caveat> GateAnalysis::caveats() const {
    const auto* level = runs.back().result();
    return {{level ? level->evaluation.labelWarning : "", true}};
}

OrderedJson GateAnalysis::json() const {
    const auto& split = runs.back().latest.split;
    const auto jsonOf = [this](const GateRun& run) {
        return levelJson(run, keptOfGatedKinds(run.result()->mask()), subject.info().layout);
    };
    OrderedJson json{
        {"headline", runs.back().result()->headline.sentence},
        {"mode", gateModeName(plan.request.mode)},
        {"heads", keptOfGatedKinds({})},
        {"examples", split.reporting},
        {"split", {{"training", split.calibration}, {"reporting", split.reporting}, {"one_file", split.isOneFile}}},
        {"control", find({}) ? jsonOf(*find({})) : OrderedJson()}};
    for (const auto* run : levels())
        json["levels"].emplace_back(jsonOf(*run))["history"] = toJson(run->latest.history, true);
    return json;
}

} // namespace headscope
