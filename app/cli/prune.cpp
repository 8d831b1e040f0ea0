#include "app/cli/exporting.h"
#include "app/cli/prunerun.h"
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
    const auto& folder = settings.exporting.folder;
    if (folder.empty())
        return;
    requireExportFolder(folder);
    for (const auto& [option, file] : {std::pair{"--csv", arguments.csv}, {"--study", arguments.study}})
        if (isSameFile(file, folder) || (!file.empty() && isSameFile(absolute(file).parent_path() / "", folder / "")))
            throw InputError(option, " lies in the folder of --out, which takes the model alone. Put it beside that.");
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

Report run(const Arguments& arguments, const Settings& settings) {
    checkSettings(arguments, settings);
    Engine engine(arguments, Engine::Labels::LeaveToCommand);
    const auto workspace = engine.open(arguments, true);
    return runPruning(engine, arguments, {workspace, requestFor(engine, arguments, settings, workspace)},
                      settings.exporting);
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
        "Remove heads while the data shows that the first metric loses at most this", "X");
    options.share("--step", request.step, "The share between two points of the curve (default 10%)");
    options.kinds(request.kinds, "Prune only these kinds of attention, as in enc,cross");
    options.lock(settings->locked);
    options.number("--calibration-size", request.calibrationExamples,
                   "Calibrate on N examples of --data (default: 32,000 tokens' worth)", {1});
    options.number("--seeds", request.seeds, "How many orders --method random draws (default 5)", {1, 1000});
    options.metrics("--metrics", "What to measure, the budget's metric first (default: the task's usual ones)");
    declareExportOptions(options, settings->exporting);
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
