#include "app/cli/sweep.h"
#include "engine/core/errors.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

struct Settings {
    ScoreRequest score;
    bool isAblation = false;
    bool isRaw = false;
    bool onlyEstimates = false;
};

void checkOptions(const Arguments& arguments, const Settings& settings) {
    for (const char* option : {"--metric", "--heads", "--estimate", "--resume", "--beam", "--max-new-tokens"})
        if (!settings.isAblation && arguments.given.contains(option))
            throw InputError(option, " belongs to --score ablation.");
    if (settings.score.isPerToken && (settings.isAblation || settings.score.kind != ScoreKind::Importance))
        throw InputError("--per-token belongs to --score importance.");
}

Json toJson(const ScoreMap& map, const HeadLayout& layout, bool isRaw) {
    Json json{{"sample", {{"unit", map.unit}, {"used", map.total}, {"available", map.available}}},
              {"scores", cli::toJson(isRaw ? map.raw : map.scaled, layout)}};
    if (map.kind == ScoreKind::AttnLrp)
        json["signed"] = cli::toJson(map.signedMean, layout);
    return json;
}

Report runScores(Engine& engine, const WorkspaceHandle& workspace, const Arguments& arguments,
                 const Settings& settings) {
    const auto& info = infoOf(workspace);
    const auto slices = slicesFor(arguments, info);
    auto request = settings.score;
    request.examples = arguments.sample;
    request.mask = engine.mask(arguments, workspace);
    if (!info.hasAnswers)
        printNote("The dense model's own outputs stand in for the missing labels or references.");

    const auto name = scoreName(request.kind);
    Report report{{{"score", name}, {"examples", info.examples.size()}}};
    if (request.kind == ScoreKind::Importance)
        report.json["per_token"] = request.isPerToken;
    if (!request.mask.isEmpty())
        report.json["ablation"] = cli::toJson(request.mask.ablation());
    CsvTable table{headColumns(slices.empty() ? CsvRow{name} : CsvRow{"slice", name})};
    const auto scale = scaleName(request.kind, settings.isRaw);
    report.json["scale"] = scale;
    table.front().emplace_back("scale");
    double seconds = 0;
    const auto add = [&](Json& json) {
        const auto map = engine.run<ScoreMap>(&Session::scoreHeads, workspace, request);
        seconds += engine.seconds();
        if (map.total < map.available)
            printNote(fmt::format("Scored on a seeded sample of {} of {} {}; {} changes that.", map.total,
                                  map.available, map.unit, map.unit == "examples" ? "--sample" : "--positions"));
        const auto& scores = settings.isRaw ? map.raw : map.scaled;
        json.update(toJson(map, info.layout, settings.isRaw));
        report.text += toTable(scores, info.layout, map.mask);
        for (const auto head : info.layout.heads())
            table.push_back(headRow(head, slices.empty() ? CsvRow{scores.at(head), scale}
                                                         : CsvRow{map.slice, scores.at(head), scale}));
    };
    add(report.json);
    for (const auto& slice : slices) {
        request.slice = slice;
        report.text += fmt::format("\n{} (examples: {})\n", slice.name, slice.examples.size());
        add(report.json["slices"].emplace_back(Json{{"name", slice.name}, {"examples", slice.examples.size()}}));
    }
    report.json["seconds"] = seconds;
    saveCsv(arguments, table);
    return report;
}

Report run(const Arguments& arguments, const Settings& settings) {
    checkOptions(arguments, settings);
    Engine engine(arguments);
    const auto workspace = engine.open(arguments, settings.isAblation);
    auto report = settings.isAblation ? runSweep(engine, workspace, arguments, settings.onlyEstimates)
                                      : runScores(engine, workspace, arguments, settings);
    report.json.update(
        {{"device", infoOf(workspace).device}, {"precision", precisionName(infoOf(workspace).precision)}});
    return report;
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    options.inference();
    options.data();
    auto names = choiceNames(allScoreKinds, scoreName);
    names.emplace_back("ablation");
    const auto choose = [settings](std::size_t index) {
        settings->isAblation = index == allScoreKinds.size();
        if (!settings->isAblation)
            settings->score.kind = allScoreKinds.at(index);
    };
    options.choice("--score", names, choose, "The score to compute");
    options.require("--score");
    options.flag("--raw", settings->isRaw, "Do not normalise within layers");
    options.flag("--per-token", settings->score.isPerToken, "Importance: the gradient's magnitude at each token");
    options.number("--positions", settings->score.targetPositions,
                   "Target positions that LRP samples on a translator or a language model; 0 for all (default 256)",
                   {0});
    options.metrics("--metric", "Ablation: what to measure (default: the task's main one); one or several");
    options.heads("Ablation: only these heads");
    options.flag("--estimate", settings->onlyEstimates, "Ablation: only say how long it would take");
    options.resume();
    options.decoding();
    options.bleuTokenizer();
    options.sliceBy();
    options.sample("Use a seeded sample of N examples, as the window does");
    options.study();
    options.csv("Also write the scores as CSV");
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command headsCommand() {
    return {"heads", "Score every head, or measure each one's ablation",
            "--score importance --model my-classifier --data dev.tsv --csv heads.csv", declare, /*isParallel=*/true};
}

} // namespace headscope::cli
