#include "app/cli/sweep.h"

#include "engine/core/errors.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

/// One metric on the whole set or on a slice.
struct Figures {
    Metric metric;
    HeadEstimates estimates;
    SweepSummary summary = summariseSweep(estimates);

    std::optional<double> baseline() const {
        return estimates.empty() ? std::nullopt : std::optional(estimates.begin()->second.baseline);
    }
};

Json toJson(const Figures& figures, const HeadLayout& layout) {
    const auto& [changes, raw, corrected] = figures.summary;
    const Json counts{{"level", significanceLevel},
                      {"heads", raw.values().size()},
                      {"raw", countSignificant(raw)},
                      {"corrected", countSignificant(corrected)}};
    return {{"metric", metricName(figures.metric)},
            {"baseline", valueOrNull(figures.baseline())},
            {"scores", cli::toJson(changes, layout)},
            {"p_values", cli::toJson(raw, layout)},
            {"corrected_p_values", cli::toJson(corrected, layout)},
            {"significant", raw.values().empty() ? Json() : counts}};
}

std::string toText(const Figures& figures, const HeadLayout& layout, const HeadMask& mask) {
    const auto& [changes, raw, corrected] = figures.summary;
    std::map<HeadId, std::string> marks;
    for (const auto& [head, pValue] : raw.values())
        if (pValue < significanceLevel)
            marks[head] = corrected.at(head) < significanceLevel ? "**" : "*";
    const auto baseline = figures.baseline();
    auto text = fmt::format("Change in {} from {} with each head off alone\n{}", metricTitle(figures.metric),
                            baseline ? fmt::format("{:.{}f}", *baseline, metricDecimals(figures.metric)) : "n/a",
                            toTable(changes, layout, mask, marks));
    if (!raw.values().empty())
        text += fmt::format("p < {}: {} of {} heads (*); after Benjamini-Hochberg: {} (**)\n", significanceLevel,
                            countSignificant(raw), raw.values().size(), countSignificant(corrected));
    return text;
}

void addRows(CsvTable& table, const Sweep& sweep, const std::vector<Figures>& all,
             const std::optional<std::string>& slice) {
    for (const auto head : sweep.heads) {
        auto& row = table.emplace_back(headRow(head, slice ? CsvRow{*slice} : CsvRow()));
        for (const auto& figures : all)
            for (const auto* scores :
                 {&figures.summary.changes, &figures.summary.pValues, &figures.summary.correctedPValues})
                row.emplace_back(scores->at(head));
    }
}

CsvRow headerOf(const TrialsRequest& request) {
    auto header = headColumns(request.slices.empty() ? CsvRow() : CsvRow{"slice"});
    for (const auto metric : request.metrics)
        for (const auto* figure : {"delta_", "p_", "corrected_p_"})
            header.emplace_back(concat(figure, metricName(metric)));
    return header;
}

} // namespace

Sweep::Sweep(const Arguments& arguments, const WorkspaceInfo& info, const HeadMask& mask)
    : request{"Ablation sweep",          {}, mask, arguments.metrics, arguments.decoding, arguments.sample,
              slicesFor(arguments, info)} {
    if (request.metrics.empty())
        request.metrics = {info.usualMetrics().front()};
    for (const auto head : chosenHeads(arguments, info.layout, mask)) {
        heads.push_back(head);
        request.masks.push_back(maskWithout(head, mask));
    }
}

HeadEstimates Sweep::estimates(const std::vector<Trial>& trials, std::size_t metric,
                               std::optional<std::size_t> slice) const {
    HeadEstimates byHead;
    for (const auto& [index, evaluation] : trials)
        if (const auto& all = slice ? evaluation.slices.at(*slice).estimates : evaluation.estimates; !all.empty())
            byHead[heads[index]] = all[metric];
    return byHead;
}

Report runSweep(Engine& engine, const WorkspaceHandle& workspace, const Arguments& arguments, bool onlyEstimates) {
    const auto& info = infoOf(workspace);
    const auto mask = engine.mask(arguments, workspace);
    const Sweep sweep(arguments, info, mask);
    const auto& request = sweep.request;
    if (onlyEstimates) {
        const double seconds = engine.run<TimeEstimate>(&Session::estimateTrials, workspace, request).seconds;
        return {{{"score", "ablation"}, {"heads", sweep.heads.size()}, {"estimated_seconds", seconds}},
                fmt::format("Heads: {}; about {}\n", sweep.heads.size(), durationText(seconds))};
    }
    const auto trials = engine.runSweep(arguments, workspace, request, Experiment::HeadOff, sweep.heads);
    const int examples = sampleSize(arguments, info);
    if (examples < fewestExamplesForInterval)
        printNote(concat("p-values need at least ", fewestExamplesForInterval, " examples."));
    if (std::ranges::any_of(request.metrics, comparesWithDense))
        printNote("Agreement and KL have no p-values: any change at all differs from the dense model.");

    Report report{{{"score", "ablation"}, {"examples", examples}, {"ablation", toJson(mask.ablation())}}};
    CsvTable table{headerOf(request)};
    const auto add = [&](Json& json, std::optional<std::size_t> slice) {
        std::vector<Figures> all;
        for (std::size_t metric = 0; metric < request.metrics.size(); ++metric) {
            const auto& figures = all.emplace_back(request.metrics[metric], sweep.estimates(trials, metric, slice));
            (metric == 0 ? json : json["other_metrics"].emplace_back()).update(toJson(figures, info.layout));
            report.text += (metric == 0 ? "" : "\n") + toText(figures, info.layout, mask);
        }
        const auto name = slice ? request.slices[*slice].name : "";
        addRows(table, sweep, all, request.slices.empty() ? std::nullopt : std::optional(name));
    };
    add(report.json, std::nullopt);
    for (std::size_t index = 0; index < request.slices.size(); ++index) {
        const auto& slice = request.slices[index];
        report.text += fmt::format("\n{} (examples: {})\n", slice.name, slice.examples.size());
        add(report.json["slices"].emplace_back(Json{{"name", slice.name}, {"examples", slice.examples.size()}}), index);
    }
    report.json["seconds"] = engine.seconds();
    report.text += fmt::format("Examples: {}; ablation: {}; {:.1f} s\n", examples, mask.ablation().description(),
                               engine.seconds());
    saveCsv(arguments, table);
    return report;
}

} // namespace headscope::cli
