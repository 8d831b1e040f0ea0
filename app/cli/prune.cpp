#include "app/cli/engine.h"
#include "app/cli/exporting.h"
#include "app/cli/prunereport.h"
#include "engine/api/exportchecks.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

namespace headscope::cli {
namespace {

struct Settings {
    PruneRequest request;
    std::string locked;
    ExportRequest exporting;
};

void checkSettings(const Arguments& arguments, const Settings& settings) {
    const auto& given = arguments.given;
    if (!given.contains("--remove") && !settings.request.maxDrop)
        throw InputError("Give a budget: --remove 40%, or --max-drop 1.");
    if (arguments.ablation.kind != AblationKind::Zero)
        throw InputError("Pruning removes heads, which is zero ablation. Leave out --ablation.");
    if (given.contains("--seeds") && settings.request.method != PruneMethod::Random)
        throw InputError("Only --method random draws several orders (--seeds).");
    for (const char* option : {"--format", "--keep-type"})
        if (given.contains(option) && settings.exporting.folder.empty())
            throw InputError(option, " describes an export. Name its folder (--out).");
    if (!settings.exporting.folder.empty())
        prepareExportFolder(settings.exporting.folder);
}

PruneRequest requestFor(Engine& engine, const Arguments& arguments, const Settings& settings,
                        const WorkspaceHandle& workspace) {
    const auto& info = infoOf(workspace);
    auto request = settings.request;
    request.off = HeadMask::parse(arguments.off.value_or(""), info.layout).offHeads();
    request.locked = HeadMask::parse(settings.locked, info.layout).offHeads();
    request.evaluation = engine.openHeldOut(arguments, workspace);
    request.metrics = arguments.metrics;
    if (request.metrics.empty())
        request.metrics = infoOf(request.evaluation ? request.evaluation : workspace).usualMetrics();
    request.decoding = arguments.decoding;
    return request;
}

void reviewDrop(const PruneRequest& request, const PrunePoint& result) {
    const auto& estimate = result.evaluation.estimates.front();
    if (result.mask().isEmpty())
        printNote(
            "No step stayed within --max-drop, so no head is removed and nothing is exported. Try a smaller --step.");
    else if (request.maxDrop &&
             (isLowerBetter(estimate.metric) ? estimate.change() : -estimate.change()) > *request.maxDrop)
        printNote("The drop is within --max-drop on the examples that decided where to stop, but not on those measured "
                  "here.");
}

/// Before the long run, for the smallest export that could come of it.
void checkRoom(const WorkspaceHandle& workspace, const PruneRequest& pruning, ExportRequest request) {
    for (const auto head : removableHeads(pruning, infoOf(workspace).layout))
        request.mask.setOff(head);
    for (const auto head : pruning.off)
        request.mask.setOff(head);
    requireExportRoom(workspace, request);
}

std::string originOf(const PruneRequest& pruning, const PruneReport& curve) {
    const auto method = concat("by the method '", pruneMethodName(pruning.method), "'");
    auto text = pruning.off.empty() ? concat("Chosen ", method, ".")
                : pruning.off == curve.last().mask().offHeads()
                    ? "Named on the command line."
                    : concat("Named on the command line: ", pruning.off.size(), ". The rest were chosen ", method, ".");
    if (!pruning.locked.empty())
        text += concat(" Heads locked by hand: ", pruning.locked.size(), ".");
    return text + ' ' + curve.split().description;
}

Report exportResult(Engine& engine, const PruneRequest& pruning, const PruneReport& curve, ExportRequest request) {
    const auto& data = curve.split().reportingSet;
    request.mask = curve.last().mask();
    request.origin = originOf(pruning, curve);
    request.measures = true;
    // Heads that are named may have been picked with these figures in sight.
    request.dataChoseMask = !pruning.off.empty() || !pruning.locked.empty();
    request.metrics = pruning.metrics;
    request.decoding = pruning.decoding;
    try {
        return describeExport(engine.run<ExportReport>(&Session::exportCheckpoint, data, request), request,
                              infoOf(data));
    } catch (const std::exception&) {
        printNote("The export failed. This was the result:\n" + curve.report(engine.seconds()).text);
        printNote("To export this result without choosing again, repeat the command with --remove 0 --off \"" +
                  request.mask.spelling(infoOf(data).layout) + "\".");
        throw;
    }
}

Report run(const Arguments& arguments, const Settings& settings) {
    checkSettings(arguments, settings);
    Engine engine(arguments);
    const auto workspace = engine.open(arguments, true);
    const auto request = requestFor(engine, arguments, settings, workspace);
    if (!settings.exporting.folder.empty())
        checkRoom(workspace, request, settings.exporting);
    PruneReport curve(request, infoOf(workspace).layout);
    engine.follow<PruneUpdate>([&](PruneUpdate update) { engine.note(curve.add(std::move(update))); }, &Session::prune,
                               workspace, request);
    auto report = curve.report(engine.seconds());
    engine.addToStudy([&](Study& study) {
        addEntry(study, curve.curveOn(workspace), curve.last().mask(), originOf(request, curve));
    });
    saveCsv(arguments, curve.csv());
    reviewDrop(request, curve.last());
    if (!settings.exporting.folder.empty() && !curve.last().mask().isEmpty()) {
        const auto exported = exportResult(engine, request, curve, settings.exporting);
        report.json["export"] = exported.json;
        report.text += '\n' + exported.text;
    } else if (settings.exporting.folder.empty() && curve.last().mask().weights()) {
        printNote("These figures are of refitted weights, which --off alone does not give. Keep them with --out.");
    }
    return report;
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    auto& request = settings->request;
    options.inference();
    options.data();
    options.evalData();
    options.choice(
        "--method", choiceNames(pruneMethods, pruneMethodName),
        [&request](std::size_t index) { request.method = pruneMethods.at(index); },
        "How to choose heads (default refit)");
    options.share("--remove", request.share, "The share of the heads to remove, as in 40%");
    options.value(
        "--max-drop",
        [&request](const std::string& text) {
            request.maxDrop = parseNumber(text);
            if (!request.maxDrop)
                throw InputError("--max-drop takes a number in the first metric's points, and not '", excerpt(text),
                                 "'.");
        },
        "Stop before the first metric is worse by more than this", "X");
    options.share("--step", request.step, "The share between two points of the curve (default 10%)");
    options.kinds(request.kinds, "Prune only these kinds of attention, as in enc,cross");
    options.lock(settings->locked);
    options.number("--calibration-size", request.calibrationExamples,
                   "Calibrate on N examples of --data (default: 32,000 tokens' worth)", {1});
    options.number("--seeds", request.seeds, "How many orders --method random draws (default 5)", {1, 1000});
    options.metrics("--metrics", "What to measure, the budget's metric first (default: the task's usual ones)");
    declareExportOptions(options, settings->exporting, true);
    options.decoding();
    options.bleuTokenizer();
    options.study();
    options.csv("Also write the curve as CSV");
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command pruneCommand() {
    return {"prune", "Remove heads within a budget, and measure what that costs",
            "--model my-classifier --data train.tsv --eval-data dev.tsv --remove 40% --out pruned --format compact",
            declare};
}

} // namespace headscope::cli
