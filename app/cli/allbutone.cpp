#include "app/cli/engine.h"
#include "app/cli/figures.h"
#include "engine/core/errors.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

struct Settings {
    std::optional<Metric> chooseBy;
};

/// One metric of each head as its layer's sole survivor.
HeadEstimates measure(Engine& engine, const Arguments& arguments, const WorkspaceHandle& workspace,
                      const std::vector<HeadId>& heads, TrialsRequest request) {
    for (const auto head : heads)
        request.masks.push_back(maskKeepingOnly(head, infoOf(workspace).layout, request.baseline));
    HeadEstimates estimates;
    for (const auto& [index, evaluation] :
         engine.runSweep(arguments, workspace, request, Experiment::SoleSurvivor, heads))
        estimates[heads[index]] = evaluation.estimates.front();
    return estimates;
}

Json toJson(const Estimate& estimate) {
    Json json;
    addEstimates(json, {estimate}, true);
    return json;
}

std::string toText(const Estimate& estimate) {
    return fmt::format(" {:>+14.{}f} {:>9}", estimate.change(), metricDecimals(estimate.metric),
                       shortNumber(estimate.pValue));
}

Report run(const Arguments& arguments, const Settings& settings) {
    if (arguments.metrics.size() > 1)
        throw InputError("--metric takes one metric here.");
    if (settings.chooseBy && arguments.evalData.path.empty())
        throw InputError("--choose-by needs a second set to test on (--eval-data). With one set, use --metric.");
    Engine engine(arguments);
    const auto workspace = engine.open(arguments, true);
    const auto& info = infoOf(workspace);
    const auto heldOut = engine.openSecond(arguments, workspace);
    const auto mask = engine.mask(arguments, workspace);
    const bool isApart = heldOut && isHeldOut(infoOf(heldOut), info, engine.referenceTexts());
    const auto* secondName = isApart ? "held-out" : "second";
    const auto metricOn = [&arguments](const WorkspaceHandle& set) {
        return arguments.metrics.empty() ? infoOf(set).usualMetrics().front() : arguments.metrics.front();
    };
    const auto metric = settings.chooseBy.value_or(metricOn(workspace));
    TrialsRequest request{"All but one", {}, mask, {metric}, arguments.decoding, arguments.sample};
    if (heldOut)
        engine.requireMetric(heldOut, metricOn(heldOut));

    const auto estimates = measure(engine, arguments, workspace, chosenHeads(arguments, info.layout, mask), request);
    double seconds = engine.seconds();
    std::vector<HeadId> survivors;
    for (const auto& [layer, head] : bestSurvivors(estimates))
        survivors.push_back(head);
    HeadEstimates tested;
    if (heldOut) {
        request.name = "Testing the survivors";
        request.metrics = {metricOn(heldOut)};
        request.examples = 0;
        tested = measure(engine, arguments, heldOut, survivors, request);
        seconds += engine.seconds();
    }

    Report report{{{"examples", sampleSize(arguments, info)},
                   {"metric", metricName(metric)},
                   {"ablation", cli::toJson(mask.ablation())},
                   {"scores", cli::toJson(summariseSweep(estimates).changes, info.layout)}},
                  fmt::format("{:<12} {:>14} {:>9}", "survivor", metricName(metric), "p")};
    if (heldOut) {
        report.json["held_out_examples"] = infoOf(heldOut).examples.size();
        report.json["is_held_out"] = isApart;
        report.text += fmt::format(" {:>14} {:>9}", concat(secondName, ' ', metricName(metricOn(heldOut))), "p");
    }
    for (const auto head : survivors) {
        auto& layer = report.json["layers"].emplace_back(Json{{"layer", head.layer.name()}, {"head", head.name()}});
        layer.update(toJson(estimates.at(head)));
        report.text += fmt::format("\n{:<12}{}", head.name(), toText(estimates.at(head)));
        if (heldOut) {
            layer["held_out"] = toJson(tested.at(head));
            report.text += toText(tested.at(head));
        }
    }
    report.json["seconds"] = seconds;
    report.text += fmt::format("\nChanges with one head left in the layer. Ablation: {}; {:.1f} s\n",
                               mask.ablation().description(), seconds);
    if (!heldOut)
        printNote("Survivors are chosen and measured on the same examples, which flatters them. Add --eval-data.");

    CsvTable table{withEstimateColumns(headColumns({"data", "is_best"}))};
    for (const auto& [head, estimate] : estimates)
        table.push_back(
            withEstimate(headRow(head, {"choice", std::ranges::count(survivors, head) > 0 ? 1 : 0}), estimate));
    for (const auto& [head, estimate] : tested)
        table.push_back(withEstimate(headRow(head, {secondName, 1}), estimate));
    saveCsv(arguments, table);
    return report;
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    options.inference();
    options.data();
    options.evalData();
    options.metrics("--metric", "What to measure (default: the task's main one)");
    options.value(
        "--choose-by", [settings](const std::string& name) { settings->chooseBy = metricNamed(name, "--choose-by"); },
        "Another metric for the choice on --data, such as the cheaper loss", "NAME");
    options.heads("Try only these survivors");
    options.resume();
    options.decoding();
    options.bleuTokenizer();
    options.sample("Choose on a seeded sample of N examples of --data");
    options.study();
    options.csv();
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command allButOneCommand() {
    return {"all-but-one", "Find each layer's best sole survivor, and its cost",
            "--model my-classifier --data train.tsv --limit 1000 --eval-data dev.tsv", declare};
}

} // namespace headscope::cli
