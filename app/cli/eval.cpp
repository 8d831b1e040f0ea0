#include "app/cli/engine.h"
#include "app/cli/figures.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <fmt/core.h>

namespace headscope::cli {
namespace {

struct Settings {
    std::filesystem::path outputs;
    int randomMasks = 0;
};

/// What the command prints and saves, as it grows.
struct Answer {
    Report report;
    CsvTable table{withEstimateColumns({"data", "slice", "mask", "examples"})};

    void addRows(const WorkspaceInfo& info, const Evaluation& evaluation) {
        const auto data = info.request.data.path.filename().string();
        const auto mask = evaluation.mask.spelling(info.layout);
        for (const auto& estimate : evaluation.estimates)
            table.push_back(withEstimate({data, "", mask, evaluation.done}, estimate));
        for (const auto& slice : evaluation.slices)
            for (const auto& estimate : slice.estimates)
                table.push_back(withEstimate({data, slice.name, mask, slice.examples}, estimate));
    }
};

Json toJson(const Evaluation& evaluation, const WorkspaceInfo& info, bool compares, double seconds) {
    const auto texts = std::ranges::count(info.examples, 0, &Example::window);
    Json json{{"examples", texts}, {"task", info.task->name}, {"has_answers", info.hasAnswers}};
    if (texts < evaluation.total)
        json["windows"] = evaluation.total;
    json.update({{"device", info.device}, {"precision", precisionName(info.precision)}});
    addEstimates(json, evaluation.estimates, compares);
    if (compares)
        json["ablation"] = cli::toJson(evaluation.mask.ablation());
    if (const auto& health = evaluation.health) {
        json["length_ratio"] = valueOrNull(health->lengthRatio);
        json["empty_outputs"] = health->empty;
        json["capped_outputs"] = health->capped;
    }
    for (const auto& slice : evaluation.slices)
        addEstimates(json["slices"].emplace_back(Json{{"name", slice.name}, {"examples", slice.examples}}),
                     slice.estimates, compares);
    if (const auto& offer = evaluation.betterLabels)
        json["suggested_labels"] = offer->labels;
    json["notes"] = info.notes;
    if (!evaluation.labelWarning.empty())
        json["notes"].push_back(evaluation.labelWarning);
    json["seconds"] = seconds;
    return json;
}

std::string toText(const Evaluation& evaluation, double seconds) {
    const auto& mask = evaluation.mask;
    auto text = toTable(evaluation.estimates, !mask.isEmpty());
    if (const auto& health = evaluation.health)
        text += fmt::format("{}; length ratio {}; {} empty, {} capped\n",
                            evaluation.beam == 1 ? "Greedy search" : concat("Beam ", evaluation.beam),
                            health->lengthRatio ? fmt::format("{:.3f}", *health->lengthRatio) : "n/a", health->empty,
                            health->capped);
    const bool isZero = mask.ablation().kind == AblationKind::Zero;
    text += fmt::format("Examples: {}; heads off: {}{}; {:.1f} s\n", evaluation.total, mask.count(),
                        isZero ? "" : ", by " + mask.ablation().description(), seconds);
    for (const auto& slice : evaluation.slices)
        text += fmt::format("\n{} (examples: {})\n{}", slice.name, slice.examples,
                            toTable(slice.estimates, !mask.isEmpty()));
    return text;
}

Evaluation evaluate(Engine& engine, const WorkspaceHandle& workspace, const HeadMask& mask,
                    const Arguments& arguments) {
    auto evaluation = engine.run<Evaluation>(&Session::evaluate, workspace,
                                             EvaluationRequest{.mask = mask,
                                                               .metrics = arguments.metrics,
                                                               .decoding = arguments.decoding,
                                                               .slices = slicesFor(arguments, infoOf(workspace)),
                                                               .isOnlyMask = true});
    printWarning(evaluation.labelWarning);
    if (mask.isEmpty() && std::ranges::all_of(evaluation.estimates, comparesWithDense, &Estimate::metric))
        printNote("No head is off (--off), so the dense model is compared with itself.");
    if (!mask.isEmpty() && evaluation.total < fewestExamplesForInterval)
        printNote(concat("Intervals and p-values need at least ", fewestExamplesForInterval, " examples."));
    return evaluation;
}

void addRandomControl(Answer& answer, const Evaluation& own, const std::vector<Trial>& trials,
                      const WorkspaceInfo& info) {
    if (trials.empty())
        return printNote("There is no other mask of that size.");
    auto& json = answer.report.json["random"];
    answer.report.text += fmt::format("\nRandom masks of that size: {}\n", trials.size());
    for (const auto& [index, evaluation] : trials) {
        addEstimates(json["masks"].emplace_back(Json{{"off", evaluation.mask.spelling(info.layout)}}),
                     evaluation.estimates, true);
        answer.addRows(info, evaluation);
    }
    for (std::size_t column = 0; column < own.estimates.size(); ++column) {
        std::vector<Estimate> estimates(trials.size());
        std::ranges::transform(trials, estimates.begin(),
                               [column](const Trial& trial) { return trial.evaluation.estimates[column]; });
        const auto metric = own.estimates[column].metric;
        const auto control = compareWithRandom(own.estimates[column], estimates);
        json["summary"][std::string(metricName(metric))] = {{"mean", control.mean},
                                                            {"lowest", control.lowest},
                                                            {"highest", control.highest},
                                                            {"as_good", control.asGood},
                                                            {"as_bad", control.asBad}};
        answer.report.text += fmt::format(
            "{1}: mean {2:.{0}f}, from {3:.{0}f} to {4:.{0}f}; at least as good as yours: {5}\n",
            metricDecimals(metric), metricTitle(metric), control.mean, control.lowest, control.highest, control.asGood);
    }
}

void compareWithRandomMasks(Answer& answer, Engine& engine, const WorkspaceHandle& workspace,
                            const Arguments& arguments, const Settings& settings, Evaluation own) {
    const auto& info = infoOf(workspace);
    TrialsRequest request{.name = "Random masks",
                          .masks = {own.mask},
                          .metrics = arguments.metrics.empty() ? info.usualMetrics() : arguments.metrics,
                          .decoding = arguments.decoding,
                          .examples = arguments.sample};
    SavedRandomMasks saved{workspace, request};
    if (arguments.sample > 0) {
        own = engine.run<Trial>(&Session::runTrials, workspace, request).evaluation;
        addEstimates(answer.report.json["random"]["own"] = {{"examples", own.done}}, own.estimates, true);
        answer.report.text += fmt::format("\nOn the sample (examples: {})\n{}", own.done, toTable(own.estimates, true));
    }
    request.masks = randomMasksLike(own.mask, info.layout, settings.randomMasks, arguments.open.seed);
    const auto trials = engine.runTrials(arguments, workspace, request);
    addRandomControl(answer, own, trials, info);
    saved.trials = {std::move(own)};
    for (const auto& [index, evaluation] : trials) {
        saved.request.masks.push_back(evaluation.mask);
        saved.trials.push_back(evaluation);
    }
    engine.addToStudy([&saved](Study& study) { addEntry(study, saved); });
}

/// A text in windows has one line: the token after its last window, or what fills the masks of all.
void saveOutputs(const std::filesystem::path& path, const Evaluation& evaluation, const WorkspaceInfo& info) {
    std::vector<std::string> lines;
    for (std::size_t index = 0; const auto& output : evaluation.outputs) {
        const auto line = replaceAll(replaceAll(output, "\r", " "), "\n", " ");
        if (info.examples[index++].window == 0)
            lines.push_back(line);
        else
            lines.back() = info.task->fillsMasks ? lines.back() + ' ' + line : line;
    }
    saveOutput(path, join(lines, "\n") + '\n');
}

void checkRequest(const Arguments& arguments, const Settings& settings, const WorkspaceInfo& info) {
    checkOutputFile(settings.outputs, arguments, info);
    if (isSameFile(settings.outputs, arguments.csv))
        throw InputError("--outputs and --csv name the same file. Give each its own.");
    if (isSameFile(settings.outputs, arguments.study))
        throw InputError("--outputs and --study name the same file. Give each its own.");
    if (arguments.sample > 0 && settings.randomMasks == 0)
        throw InputError("--sample belongs to --random. To measure fewer examples, use --limit.");
    const auto translates = [](Metric metric) { return metric == Metric::Bleu || metric == Metric::Chrf; };
    if (!settings.outputs.empty() && info.task->decodes && info.hasAnswers && !arguments.metrics.empty() &&
        std::ranges::none_of(arguments.metrics, translates))
        throw InputError("These metrics translate nothing, so --outputs would be empty. Add bleu to --metrics.");
    if (settings.randomMasks > 0 && HeadMask::parse(arguments.off.value_or(""), info.layout).isEmpty())
        throw InputError("--random compares a mask with others of its size. Name its heads (--off).");
}

Report run(const Arguments& arguments, const Settings& settings) {
    Engine engine(arguments, Engine::Labels::LeaveToCommand);
    const auto workspace = engine.open(arguments);
    const auto& info = infoOf(workspace);
    checkRequest(arguments, settings, info);
    const auto heldOut = engine.openSecond(arguments, workspace);
    for (const auto metric : heldOut ? arguments.metrics : std::vector<Metric>())
        engine.requireMetric(heldOut, metric);
    const auto mask = engine.mask(arguments, workspace);

    const auto evaluation = evaluate(engine, workspace, mask, arguments);
    if (!settings.outputs.empty() && arguments.ranks->isFirst())
        saveOutputs(settings.outputs, evaluation, info);
    const bool compares = arguments.off.has_value();
    Answer answer{{toJson(evaluation, info, compares, engine.seconds()), toText(evaluation, engine.seconds())}};
    answer.addRows(info, evaluation);
    if (settings.randomMasks > 0)
        compareWithRandomMasks(answer, engine, workspace, arguments, settings, evaluation);
    if (heldOut) {
        const auto confirmed = evaluate(engine, heldOut, mask, arguments);
        answer.report.json["held_out"] = toJson(confirmed, infoOf(heldOut), compares, engine.seconds());
        answer.report.json["is_held_out"] = isHeldOut(infoOf(heldOut), info, engine.referenceTexts());
        answer.report.text += fmt::format("\nOn {}\n{}", arguments.evalData.path.filename().string(),
                                          toText(confirmed, engine.seconds()));
        answer.addRows(infoOf(heldOut), confirmed);
    }
    saveCsv(arguments, answer.table);
    return answer.report;
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    options.inference();
    options.data();
    options.evalData();
    options.decoding();
    options.metrics("--metrics", "Compute only these");
    options.bleuTokenizer();
    options.sliceBy();
    options.number("--random", settings->randomMasks, "Also measure N random masks of the same size", {1, 10'000});
    options.sample("Compare with the random masks on a seeded sample of N examples");
    options.study();
    options.path("--outputs", settings->outputs, "Write one prediction a line, in input order");
    options.csv();
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command evalCommand() {
    return {"eval", "Measure a model on a test set, with heads off or not",
            "--model google-t5/t5-small --data test.en --ref test.de \\\n"
            "    --prefix \"translate English to German: \" --off \"enc.0.3,cross.5.*\"",
            declare, /*isParallel=*/true};
}

} // namespace headscope::cli
