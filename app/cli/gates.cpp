#include "app/cli/engine.h"
#include "app/cli/exporting.h"
#include "app/cli/gatesreport.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>

namespace headscope::cli {
namespace {

struct Settings {
    GatesRequest request;
    std::optional<GateMode> mode;
    std::vector<GateTarget> targets;
    bool exportsControl = false;
    bool skipsControl = false;
    std::string locked;
    ExportRequest exporting;
};

GatesRequest requestFor(Engine& engine, const Arguments& arguments, const Settings& settings,
                        const WorkspaceHandle& workspace) {
    const auto& layout = infoOf(workspace).layout;
    auto request = settings.request;
    request.training = completed(request.training, arguments);
    // Kinds that the default mode cannot gate call for the one that can.
    const bool gatesMore = !request.kinds.empty() && request.kinds != std::set{AttentionKind::Encoder};
    request.mode = settings.mode.value_or(gatesMore ? GateMode::All : defaultGateMode(layout));
    request.off = HeadMask::parse(arguments.off.value_or(""), layout).offHeads();
    request.locked = HeadMask::parse(settings.locked, layout).offHeads();
    request.evaluation = engine.openHeldOut(arguments, workspace);
    return request;
}

GatesUpdate train(Engine& engine, const WorkspaceHandle& workspace, const GatesRequest& request) {
    std::optional<GatesUpdate> latest;
    HistoryLog log;
    const auto name = request.target.name() + ": ";
    const auto follow = [&](GatesUpdate update) {
        for (const auto& note : latest ? Options::Texts() : update.notes)
            engine.note(name + note);
        for (const auto& line : log.newLines(update.history, true))
            engine.note(name + line);
        latest = std::move(update);
    };
    engine.follow<GatesUpdate>(follow, &Session::trainGates, workspace, request);
    return std::move(*latest);
}

Json exportLevel(Engine& engine, const GatesRequest& gates, const GatesUpdate& update, ExportRequest options) {
    const auto& data = update.split.reportingSet;
    options.folder = gates.training.folder / gates.target.name();
    if (std::filesystem::exists(options.folder)) {
        printNote(options.folder.string() + " was exported before, and stays as it is.");
        return {{"folder", options.folder.string()}};
    }
    // Heads that are named may have been picked with these figures in sight.
    const auto request = placedAs(options, {.mask = update.result->mask(),
                                            .origin = originOf(gates.target, gates.mode, update.split),
                                            .dataChoseMask = !gates.off.empty() || !gates.locked.empty(),
                                            .metrics = gates.training.metrics,
                                            .decoding = gates.training.decoding,
                                            .headline = update.result->headline});
    Json exported;
    writeOutput("The training is saved, and --resume goes on from this export. ", [&] {
        const auto report = engine.run<ExportReport>(&Session::exportCheckpoint, data, request);
        exported = describeExport(report, request, infoOf(data)).json;
    });
    return exported;
}

Report run(const Arguments& arguments, const Settings& settings) {
    if (settings.targets.empty() && !settings.exportsControl)
        throw InputError("Say how hard to prune: --keep 10, or --lambda 0.05.");
    if (settings.exportsControl && settings.skipsControl)
        throw InputError("Give either --control or --no-control.");
    if (settings.request.training.learningRate && arguments.given.contains("--relative-rate"))
        throw InputError("Give either --learning-rate or --relative-rate.");
    Engine engine(arguments, Engine::Labels::LeaveToCommand);
    // Its --precision is that of training, which starts from exact weights.
    auto exact = arguments;
    exact.open.precision = Precision::Fp32;
    const auto workspace = engine.open(exact);
    auto request = requestFor(engine, arguments, settings, workspace);
    auto targets = settings.targets;
    // With frozen weights, the original model is the control.
    if (settings.exportsControl || (!settings.skipsControl && request.mode != GateMode::Frozen))
        targets.insert(targets.begin(), GateTarget());
    request.laterTargets = targets;

    GatesReport report(request, infoOf(workspace).layout);
    StudyLevels levels;
    for (const auto& target : targets) {
        request.target = target;
        const auto update = train(engine, workspace, request);
        const double seconds = engine.seconds();
        printWarning(update.result->evaluation.labelWarning);
        if (target.isControl() && !settings.exportsControl) {
            levels.remember(workspace, request, update);
            report.addControl(update, seconds);
        } else {
            engine.addToStudy([&](Study& study) { levels.add(study, workspace, request, update); });
            report.add(update,
                       arguments.ranks->isFirst() ? exportLevel(engine, request, update, settings.exporting) : Json(),
                       seconds);
        }
        request.training.resumes = true;
        if (target.isControl())
            request.control = update.result->mask();
    }
    saveCsv(arguments, report.csv());
    return report.report();
}

void declareTargets(Options& options, std::vector<GateTarget>& targets) {
    const auto addEach = [&targets](const std::function<GateTarget(const std::string&)>& parse) {
        return [&targets, parse](const Options::Texts& lists) {
            for (const auto& item : split(join(lists, ","), ','))
                if (const auto target = parse(item); std::ranges::count(targets, target) == 0)
                    targets.push_back(target);
        };
    };
    const auto count = [](const std::string& text) {
        const auto heads = parseInteger(trimmed(text));
        if (!heads)
            throw InputError("--keep takes whole numbers of heads, and not '", excerpt(text), "'.");
        return GateTarget{.heads = heads};
    };
    const auto lambda = [](const std::string& text) { return GateTarget{decimalSpelt(text, "--lambda")}; };
    options.values("--keep", addEach(count), "How many heads of the gated kinds stay; a run for each", "N,...");
    options.values("--lambda", addEach(lambda), "The weight of the L0 penalty; a run for each", "X,...");
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    auto& request = settings->request;
    options.model();
    declareTargets(options, settings->targets);
    options.flag("--control", settings->exportsControl,
                 "Export the control too, and list it as a level. It is the dense model, trained for as long");
    options.flag("--no-control", settings->skipsControl,
                 "Train no control. Figures then mix what pruning costs with what training gains");
    options.choice(
        "--mode", choiceNames(gateModes, gateModeName),
        [settings](std::size_t index) { settings->mode = gateModes.at(index); },
        "encoder (a translator's default) gates and trains the encoder; all gates every kind and trains every weight; "
        "frozen trains only the gates");
    options.kinds(request.kinds, "Gate only these kinds of attention, as in enc,cross");
    options.lock(settings->locked);
    options.off();
    options.startToken();
    declareTrainingOptions(options, request.training,
                           {"1000", "2048", "--relative-rate", "the model's own; 0 with frozen weights"});
    options.decimal(
        "--relative-rate", [&request](double rate) { request.relativeRate = rate; },
        "Each tensor's peak rate, as a share of its root mean square (default 0.002)");
    options.decimal(
        "--gate-learning-rate", [&request](double rate) { request.gateLearningRate = rate; },
        "Default: 60 over the steps in which the gates learn");
    options.choice(
        "--gate-noise", {"example", "batch"}, [&request](std::size_t index) { request.drawsPerBatch = index == 1; },
        "Draw each gate for every example (default), or once a batch as Voita et al. do");
    options.path("--conllu", request.conllu, "Parsed sentences, to find syntactic roles too");
    options.number("--held-out", request.heldOutExamples,
                   "Without --eval-data, hold out N examples (default: a tenth, up to 1,000)", {1});
    options.study();
    declareExportFormat(options, settings->exporting);
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command gatesCommand() {
    return {"gates", "Learn which heads to keep, with Hard Concrete gates",
            "--model my-translator --data train.en --ref train.de --keep 10 --out my-run", declare,
            /*isParallel=*/true};
}

} // namespace headscope::cli
