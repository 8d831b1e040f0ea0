#include "app/gui/state/resultcommands.h"

#include "app/gui/state/secondset.h"
#include "engine/analyses/dynamics/dynamicsjob.h"
#include "widgets/look.h"

#include <QRegularExpression>

namespace headscope {
namespace {

QString kindsOf(const std::set<AttentionKind>& kinds) {
    QStringList names;
    for (const auto kind : kinds)
        names << toQString(kindName(kind));
    return names.join(',');
}

QString percentage(double share) {
    return QString::number(100 * share, 'g', 10) + '%';
}

/// With the plan's data, kinds, locks and metrics.
Replay commandOf(const QString& name, const PruningPlan& plan, const std::set<AttentionKind>& kinds) {
    const auto& info = infoOf(plan.calibration);
    const auto& request = plan.request;
    auto open = requestToRepeat(info);
    // There the option is training's.
    if (name == "gates")
        open.precision.reset();
    Replay command(name, openingOptions(open));
    if (request.evaluation)
        command.secondSet(info.request, dataRequestOf(request.evaluation));
    return command.add("--kinds", kindsOf(kinds))
        .heads("--lock", request.locked, info.layout)
        .heads("--off", request.off, info.layout)
        .metrics("--metrics", request.metrics)
        .decoding(request.decoding);
}

} // namespace

Replay evaluationCommand(const Workbench& workbench, const WorkspaceHandle& set, const HeadMask& mask, Metric metric) {
    return Replay("eval", set)
        .mask(mask, set, workbench)
        .metrics("--metrics", infoOf(set).metricsAlongWith(metric))
        .decoding(workbench.decoding());
}

QString impactCommand(const Workbench& workbench) {
    if (!workbench.hasData())
        return {};
    auto text = evaluationCommand(workbench, workbench.workspace(), workbench.mask(), workbench.metric()).text();
    if (const auto& evaluation = workbench.evaluation(); evaluation && evaluation->leftOut > 0)
        text.insert(text.indexOf(QRegularExpression("^headscope-cli", QRegularExpression::MultilineOption)),
                    QObject::tr("# This measures every example. The window leaves out those that made the model.\n"));
    if (const auto* confirmed = workbench.secondSet().confirmation())
        text += '\n' + evaluationCommand(workbench, workbench.secondWorkspace(), workbench.mask(),
                                         confirmed->estimates.front().metric)
                           .text();
    return text;
}

Replay scoresCommand(const Workbench& workbench, const WorkspaceHandle& set, const ScoreMap& map, bool isRaw) {
    Replay command("heads", set);
    command.add("--score", toQString(scoreName(map.kind))).mask(map.mask, set, workbench);
    if (map.unit == "examples")
        command.count("--sample", map.total < map.available ? map.total : 0);
    else
        command.count("--positions", map.total);
    for (const auto& key : map.slice.empty() ? std::vector<std::string>() : sliceKeys(infoOf(set)))
        if (map.slice.starts_with(key + ": "))
            command.add("--slice-by", toQString(key));
    return command.flag("--raw", isRaw).flag("--per-token", map.isPerToken);
}

Replay trialsCommand(const Workbench& workbench, const TrialPlan& plan) {
    const auto& layout = infoOf(plan.workspace).layout;
    const bool isSweep = plan.experiment == Experiment::HeadOff;
    Replay command(isSweep ? "heads" : "all-but-one", plan.workspace);
    if (isSweep)
        command.add("--score", "ablation").add("--slice-by", toQString(plan.sliceKey));
    if (plan.heads != headsLeftOn(layout, plan.base))
        command.heads("--heads", {plan.heads.begin(), plan.heads.end()}, layout);
    return command.mask(plan.base, plan.workspace, workbench)
        .metrics("--metric", {plan.metric})
        .count("--sample", plan.isSample() ? plan.sample : 0)
        .decoding(plan.decoding);
}

QString rolesCommand(const Workbench& workbench, const RoleRequest& request) {
    constexpr int allSentences = 1'000'000'000;
    // Without a sample, --limit would cut the parse short too.
    const bool isLimited = workbench.info()->request.data.limit > 0;
    return Replay("roles", workbench.workspace())
        .mask(request.mask, workbench.workspace(), workbench)
        .add("--conllu", wholePath(request.conllu))
        .add("--corpus", wholePath(request.corpus))
        .number("--margin", request.margin.percent)
        .add("--margin-kind", request.margin.isRelative ? "relative" : "")
        .count("--sample", request.sentences == 0 && isLimited ? allSentences : request.sentences)
        .decoding({.maxNewTokens = request.maxNewTokens})
        .text();
}

QString attentionCommand(const Workbench& workbench, const InspectionRequest& request, const QStringList& options) {
    return Replay("attention", modelOptions(requestToRepeat(*workbench.info())) + options)
        .add("--text", toQString(request.text))
        .add("--pair", toQString(request.pair.value_or("")))
        .add("--corrupted",
             request.mask.ablation().kind == AblationKind::Patch ? toQString(request.corrupted.value_or("")) : "")
        .mask(request.mask, nullptr, workbench)
        .decoding(workbench.decoding())
        .text();
}

QString pruningCommand(const PruningCurve& curve) {
    if (curve.gates) {
        GatePlan plan{curve.plan, *curve.gates};
        for (const auto& point : curve.points)
            if (point.target)
                plan.targets.push_back(*point.target);
        return gatesCommand(plan);
    }
    const auto& request = curve.plan.request;
    auto command = commandOf("prune", curve.plan, request.kinds);
    command.add("--method", toQString(pruneMethodName(request.method)))
        .add("--remove", percentage(request.share))
        .add("--step", percentage(request.step))
        .count("--calibration-size", request.calibrationExamples)
        .count("--seeds", request.method == PruneMethod::Random ? request.seeds : 0);
    if (request.maxDrop)
        command.number("--max-drop", *request.maxDrop);
    return command.text();
}

QString benchCommand(const Workbench& workbench, const HeadMask& mask, int batchSize, int length) {
    return Replay("bench", modelOptions(requestToRepeat(*workbench.info())))
        .heads("--off", mask.offHeads(), workbench.info()->layout)
        .count("--batch", batchSize)
        .count("--length", length)
        .text();
}

QString gatesCommand(const GatePlan& plan) {
    const auto& request = plan.request;
    const auto& training = request.training;
    auto command = commandOf("gates", plan.curve, request.kinds);
    for (const auto& target : plan.targets) {
        if (target.lambda)
            command.number("--lambda", *target.lambda);
        else if (target.heads)
            command.add("--keep", QString::number(*target.heads));
    }
    for (const auto& [option, value] : {std::pair{"--learning-rate", training.learningRate},
                                        {"--gate-learning-rate", request.gateLearningRate},
                                        {"--dropout", training.dropout},
                                        {"--label-smoothing", training.labelSmoothing}})
        if (value)
            command.number(option, *value);
    if (!training.learningRate)
        command.number("--relative-rate", request.relativeRate);
    const bool hasControl = std::ranges::any_of(plan.targets, &GateTarget::isControl);
    return command.flag(hasControl ? "--control" : "--no-control", true)
        .add("--mode", toQString(gateModeName(request.mode)))
        .count("--steps", training.steps)
        .count("--epochs", training.epochs)
        .count("--batch-tokens", training.batchTokens)
        .count("--held-out", request.evaluation ? 0 : request.heldOutExamples)
        .add("--precision",
             training.precision == TrainingPrecision::Automatic ? "" : toQString(precisionName(training.precision)))
        .add("--gate-noise", request.drawsPerBatch ? "batch" : "")
        .add("--conllu", wholePath(request.conllu))
        .add("--out", "gates-run")
        .text();
}

QString dynamicsCommand(const DynamicsRequest& request) {
    auto open = request.open;
    open.model.clear();
    open.precision.reset();
    Replay command("dynamics", openingOptions(open));
    if (!request.evaluation.data.path.empty())
        command.secondSet(open, request.evaluation);
    return command.add("--run", wholePath(request.run))
        .count("--every", request.stride)
        .add("--kinds", kindsOf(request.pruning.kinds))
        .count("--calibration-size", request.pruning.calibrationExamples)
        .metrics("--metrics", request.pruning.metrics)
        .decoding(request.pruning.decoding)
        .text();
}

} // namespace headscope
