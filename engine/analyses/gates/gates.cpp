#include "engine/analyses/gates/gates.h"

#include "engine/analyses/gates/gatesjob.h"
#include "engine/analyses/gates/trainingrun.h"
#include "engine/analyses/prune/curves.h"
#include "engine/analyses/prune/prune.h"
#include "engine/analyses/prune/prunefields.h"
#include "engine/analyses/roles/roles.h"
#include "engine/core/wording.h"
#include "engine/study/context.h"

#include <fmt/format.h>

namespace headscope {
namespace {

/// What the evaluation compared with.
Evaluation baselineOf(const Evaluation& evaluation) {
    Evaluation baseline{{}, evaluation.done, evaluation.total, evaluation.beam};
    for (const auto& estimate : evaluation.estimates)
        baseline.estimates.push_back({estimate.metric, estimate.baseline, estimate.baseline});
    return baseline;
}

/// An option for the targets that have this member.
template <typename Number, typename Parse>
void declareTargets(Fields& fields, const char* name, const char* help, std::vector<GateTarget>& targets,
                    std::optional<Number> GateTarget::*member, Parse parse) {
    const auto set = [=, &targets](const Texts& items) {
        std::erase_if(targets, [member](const GateTarget& target) { return (target.*member).has_value(); });
        for (const auto& item : items) {
            GateTarget target;
            target.*member = parse(item);
            if (std::ranges::count(targets, target) == 0)
                targets.push_back(target);
        }
    };
    fields.list(name, "X,...", help, set, [&targets, member] {
        Texts items;
        for (const auto& target : targets)
            if (target.*member)
                items.push_back(fmt::to_string(*(target.*member)));
        return items;
    });
}

GatePlan planOf(const PruningCurve& curve) {
    GatePlan plan{curve.plan, *curve.gates};
    for (const auto& point : curve.points)
        if (point.target)
            plan.targets.push_back(*point.target);
    return plan;
}

} // namespace

// These serve this file alone, but templates find only what shares their arguments' namespace.

static void transfer(const Archive& archive, TrainingPoint& point) {
    std::vector kept(point.headsKept.begin(), point.headsKept.end());
    archive("step", point.step)("epoch", point.epoch)("loss", point.loss)("lambda", point.lambda);
    archive("heads_kept", kept)("held_out", point.heldOut);
    archive.require(kept.size() == point.headsKept.size(), "count the heads of each kind");
    std::ranges::copy(kept, point.headsKept.begin());
}

static void transfer(const Archive& archive, GateLevel& level) {
    archive("target", level.target)("evaluation", level.evaluation)("against_control", level.againstControl);
    archive("gated", level.gated)("closed_at", level.closedAt)("roles_before", level.rolesBefore)("roles", level.roles);
    if (archive.isAtLeast(2))
        archive("headline", level.headline);
}

static void transfer(const Archive& archive, GateRun& run) {
    auto& [split, notes, history, openProbability, closed, result] = run.latest;
    archive("target", run.target)("split", split)("notes", notes)("open_probability", openProbability);
    archive("step", history.step)("steps", history.steps)("metric", history.metric)("history", history.points);
    archive("closed", closed)("result", result);
}

const AnalysisKind GateAnalysis::description{
    .command = "gates",
    .title = "Training",
    .summary = "Learn which heads to keep, with Hard Concrete gates",
    .example = "--model my-translator --data train.en --ref train.de --keep 10 --out my-run",
    .key = "gates",
    .needs = {.ablation = false, .secondSet = true, .decoding = true, .ranks = true},
    .isSingle = true};

GateAnalysis::GateAnalysis(GatePlan planned)
    : plan(std::move(planned)), mode(plan.request.mode),
      showsControl(std::ranges::any_of(plan.targets, &GateTarget::isControl)), skipsControl(!showsControl) {
    subject = subjectOf(plan.curve);
}

GateAnalysis::GateAnalysis(const PruningCurve& curve) : GateAnalysis(planOf(curve)) {}

void GateAnalysis::fields(Fields& fields) {
    auto& request = plan.request;
    declareTargets(fields, "--keep", "How many heads of the gated kinds stay; a run for each", plan.targets,
                   &GateTarget::heads,
                   [](const std::string& text) { return countSpelt(text, "--keep", 0, 1'000'000); });
    declareTargets(fields, "--lambda", "The weight of the L0 penalty; a run for each", plan.targets,
                   &GateTarget::lambda, [](const std::string& text) { return numberSpelt(text, "--lambda"); });
    fields.flag("--control", showsControl,
                "Export the control too, and list it as a level. It is the original model, trained for as long");
    fields.flag("--no-control", skipsControl,
                "Train no control. Figures then mix what pruning costs with what training gains");
    fields.choice("--mode", mode, gateModes, gateModeName,
                  "encoder (a translator's default) gates and trains the encoder; all gates every kind and trains "
                  "every weight; frozen trains only the gates");
    fields.kinds(request.kinds, "Gate only these kinds of attention");
    fields.heads("--lock", request.locked, "Heads that must stay");
    declareTraining(fields, request.training,
                    {"1000", "2048", "--relative-rate", "the model's own; 0 with frozen weights"});
    fields.number("--relative-rate", request.relativeRate,
                  "Each tensor's peak rate, as a share of its root mean square");
    fields.number("--gate-learning-rate", request.gateLearningRate,
                  "Of the gates (default: 60 over the steps in which they learn)");
    fields.choice("--gate-noise", request.drawsPerBatch, {{"example", false}, {"batch", true}},
                  "Draw each gate for every example, or once a batch as Voita et al. do");
    fields.flag("--from-refit", request.startsFromRefit,
                "Let refit remove three quarters of the heads that are to go, and start from its weights");
    fields.flag("--distil", request.distils,
                "Also learn from the control's outputs and streams, or without one from the original's");
    fields.path("--conllu", request.conllu, "Parsed sentences, to find syntactic roles too");
    fields.count("--held-out", request.heldOutExamples,
                 "Without --eval-data, hold out N examples (default: a tenth, up to 1,000)");
}

void GateAnalysis::takeInputs(const Inputs&) {
    if (plan.targets.empty() && !showsControl)
        throw InputError("Say how hard to prune: --keep 10, or --lambda 0.05.");
    if (showsControl && skipsControl)
        throw InputError("Give either --control or --no-control.");
    if (plan.request.training.learningRate && plan.request.relativeRate != GatesRequest().relativeRate)
        throw InputError("Give either --learning-rate or --relative-rate.");
    requireValid(plan.request.training);
}

void GateAnalysis::prepare() {
    const auto& layout = subject.info().layout;
    auto& request = plan.request;
    // Kinds that the default mode cannot gate call for the one that can.
    const bool gatesMore = !request.kinds.empty() && request.kinds != std::set{AttentionKind::Encoder};
    request.mode = mode.value_or(gatesMore ? GateMode::All : defaultGateMode(layout));
    subject.mask.requireWholeHeads("Training gates");
    request.off = subject.mask.offHeads();
    request.evaluation = subject.second;
    request.training.decoding = subject.decoding;
    // With frozen weights, the original model is the control.
    std::erase(plan.targets, GateTarget());
    if (showsControl || (!skipsControl && request.mode != GateMode::Frozen))
        plan.targets.insert(plan.targets.begin(), GateTarget());
    pending = plan.targets;
    for (const auto& target : plan.targets) {
        request.target = target;
        gatedHeads(request, layout);
    }
    plan.curve = {subject.set,
                  {.kinds = request.mode == GateMode::Encoder ? gatedKinds(request, layout) : request.kinds,
                   .locked = request.locked,
                   .off = request.off,
                   .calibrationExamples = plan.curve.request.calibrationExamples,
                   .metrics = request.training.metrics,
                   .decoding = subject.decoding,
                   .evaluation = subject.second}};
}

Steps GateAnalysis::run(Context& context) {
    // Here, so that no copy in a study holds its weights.
    auto control = std::exchange(m_control, std::nullopt);
    lastLevel.reset();
    while (!pending.empty() && !lastLevel) {
        auto request = plan.request;
        request.target = pending.front();
        request.laterTargets = pending;
        request.control = control;
        HistoryLog log;
        bool hasBegun = false;
        auto training = context.follow(createGatesJob, subject.set, request, [&](GatesUpdate update) {
            auto lines = log.newLines(update.history, true);
            if (!std::exchange(hasBegun, true))
                lines.insert(lines.begin(), update.notes.begin(), update.notes.end());
            for (const auto& line : lines)
                context.note(request.target.name() + ": " + line);
            if (update.result && request.target.isControl())
                control = update.result->mask();
            take(std::move(update), context);
        });
        co_yield std::move(training);
        pending.erase(pending.begin());
        plan.request.training.resumes = true;
    }
    if (!pending.empty())
        m_control = control;
}

void GateAnalysis::take(GatesUpdate update, Context& context) {
    const auto target = pending.front();
    const auto known = std::ranges::find(runs, target, &GateRun::target);
    if (known == runs.end())
        runs.push_back({target});
    else
        std::rotate(known, known + 1, runs.end());
    if (update.result && pausesAfterLevel)
        lastLevel = update;
    // It would keep its caches alive.
    update.split.reportingSet.reset();
    if (auto& level = update.result) {
        plan.curve.request.metrics.resize(level->evaluation.estimates.size());
        std::ranges::transform(level->evaluation.estimates, plan.curve.request.metrics.begin(), &Estimate::metric);
        if (plan.request.training.epochs == 0)
            plan.request.training.steps = update.history.steps;
        auto point = curvePointOf({.evaluation = level->evaluation, .headline = level->headline}, subject.set);
        point.target = target;
        if (const auto& weights = level->mask().weights())
            point.trained = weights->overrides;
        if (target.isControl() && !showsControl)
            point.dropWeights();
        PruneAnalysis pruning({plan.curve,
                               true,
                               update.split,
                               {curvePointOf({baselineOf(level->evaluation)}, subject.set), point},
                               plan.request});
        // As a study spells it, which knows a run by its folder.
        pruning.curve.gates->training.folder = wholePath(plan.request.training.folder);
        pruning.curve.gates->target = target;
        context.publish(pruning);
        runs.back().weights = weightsName(level->mask());
        level->evaluation.mask = level->mask().withOriginalWeights();
    }
    if (update.result || !runs.back().result())
        runs.back().latest = std::move(update);
}

const GateRun* GateAnalysis::find(const GateTarget& target) const {
    const auto found = std::ranges::find(runs, target, &GateRun::target);
    return found == runs.end() ? nullptr : &*found;
}

Extent GateAnalysis::extent() const {
    const auto isDone = [this](const GateTarget& target) {
        return find(target) && find(target)->result() && std::ranges::count(pending, target) == 0;
    };
    return {std::ranges::count_if(plan.targets, isDone), std::ssize(plan.targets), "levels"};
}

bool GateAnalysis::continues(const GateAnalysis& other) const {
    const auto settingsOf = [](const GatePlan& own) {
        const auto& request = own.request;
        const auto& training = request.training;
        return std::tuple(wholePath(training.folder), own.curve.data(), own.curve.request.metrics, training.decoding,
                          training.steps, training.batchTokens, training.precision, request.relativeRate, request.mode,
                          request.kinds, request.locked, request.off, wholePath(request.conllu),
                          request.startsFromRefit, request.distils);
    };
    return settingsOf(plan) == settingsOf(other.plan);
}

bool GateAnalysis::replaces(const Analysis& earlier) {
    for (const auto& run : same(earlier).runs | std::views::reverse)
        if (continues(same(earlier)) && !find(run.target))
            runs.insert(runs.begin(), run);
    return true;
}

void GateAnalysis::resume(const Study& study) {
    const auto* earlier = study.latest<GateAnalysis>();
    if (!earlier || !continues(*earlier))
        return;
    runs = earlier->runs;
    const auto isDone = [this](const GateTarget& target) {
        const auto* level = find(target) ? find(target)->result() : nullptr;
        return level && (target.isControl() || !plan.targets.front().isControl() || !level->againstControl.empty());
    };
    // A control is read again for its weights, which takes no training.
    const bool areAllDone = std::ranges::all_of(pending, isDone);
    std::erase_if(pending,
                  [&](const GateTarget& target) { return areAllDone || (!target.isControl() && isDone(target)); });
}

void GateAnalysis::transfer(const Archive& archive) {
    archive("plan", plan.curve)("request", plan.request)("targets", plan.targets)("runs", runs);
    std::erase_if(runs, [](const GateRun& run) { return run.latest.history.steps == 0; });
    auto read = std::move(runs);
    *this = GateAnalysis(plan);
    runs = std::move(read);
}

} // namespace headscope
