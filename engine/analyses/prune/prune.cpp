#include "engine/analyses/prune/prune.h"

#include "engine/analyses/evaluate/evaluate.h"
#include "engine/analyses/prune/curves.h"
#include "engine/analyses/prune/prunejob.h"
#include "engine/core/wording.h"
#include "engine/study/context.h"

#include <fmt/format.h>

namespace headscope {

const AnalysisKind PruneAnalysis::description{
    .command = "prune",
    .title = "Pruning",
    .summary = "Make a model faster, or remove heads, within a budget, and measure what that costs",
    .example = "--model my-classifier --data train.tsv --eval-data dev.tsv --speedup 2 --out pruned",
    .key = "curves",
    .needs = {.secondSet = true, .decoding = true, .ranks = true}};

Subject subjectOf(const PruningPlan& plan) {
    return {plan.calibration, HeadMask(plan.request.off), plan.request.decoding, plan.request.evaluation};
}

PruneAnalysis::PruneAnalysis(PruningCurve planned) : curve(std::move(planned)) {
    subject = subjectOf(curve.plan);
}

void declareCurve(Fields& fields, PruneRequest& request) {
    fields.share("--step", request.step, "The share between two points of a curve");
    fields.kinds(request.kinds, "Prune only these kinds of attention");
    fields.count("--calibration-size", request.calibrationExamples,
                 "Calibrate on N examples of --data (default: 32,000 tokens' worth)");
    fields.metrics("--metrics", request.metrics,
                   "What to measure, the deciding metric first (default: the task's usual ones)");
}

void PruneAnalysis::fields(Fields& fields) {
    auto& request = curve.plan.request;
    fields.choice("--method", request.method, pruneMethods, pruneMethodName, "How to choose heads");
    declareSpeed(fields);
    fields.share("--remove", request.share, "The share of the heads to remove, as in 40%").isSpeltOut =
        !request.aimsAtSpeed();
    fields.number("--max-drop", request.maxDrop,
                  "Go on only while the data shows that the first metric loses at most this. Alone, it removes heads");
    fields.number("--distil", request.distil.minutes, "Then train towards the original model for about so many minutes")
        .placeholder = "MINUTES";
    fields.count("--distil-steps", request.distil.steps, "Or for exactly N steps", 1, 10'000'000);
    fields.flag("--repeat", repeatsStoredRun,
                "Make the same model as the run in --study, from its timings and its steps of distillation");
    fields.heads("--lock", request.locked, "Heads that must stay");
    fields.count("--seeds", request.seeds, "How many orders --method random draws", 1, 1000);
    declareCurve(fields, request);
}

void PruneAnalysis::declareSpeed(Fields& fields) {
    auto& request = curve.plan.request;
    fields.number("--speedup", request.speedUp, "Make the model so many times as fast, as measured on this device");
    const auto setParts = [&request](const Texts& names) {
        request.parts.clear();
        for (const auto& name : names) {
            const auto* part = std::ranges::find(prunedParts, name, prunedPartName);
            if (part == prunedParts.end())
                throw InputError("--parts takes heads, units and layers, and not '", excerpt(name), "'.");
            request.parts.insert(*part);
        }
    };
    fields.list("--parts", "PARTS", "What may go for speed, of heads, units and layers (default: all)", setParts,
                [&request] {
                    Texts names;
                    for (const auto part : request.parts)
                        names.emplace_back(prunedPartName(part));
                    return names;
                });
    fields.choice("--shapes", request.shapes, allShapes, shapesName,
                  "Keep to the shapes of that format; --format implies it");
    fields.count("--batch", request.timed.batchSize, "Time batches of N examples (default: 16, or 512 tokens)", 1,
                 65'536);
    fields.count("--length", request.timed.length, "Time examples of N tokens (default: the reported data's mean)");
    fields.choice("--speed-by", request.countsOperations, {{"time", false}, {"operations", true}},
                  "What the speed-up counts. Operations are the same on any machine");
}

void PruneAnalysis::prepare() {
    auto& request = curve.plan.request;
    curve.plan.calibration = subject.set;
    request.evaluation = subject.second;
    subject.mask.requireWholeHeads("Pruning");
    request.off = subject.mask.offHeads();
    request.decoding = subject.decoding;
    if (request.metrics.empty())
        request.metrics = infoOf(curve.plan.data().reported()).usualMetrics();
    plannedPoints(request, curve.layout());
}

Steps PruneAnalysis::run(Context& context) {
    if (repeatsStoredRun && !m_repeatedSteps)
        throw InputError("--repeat needs a study (--study) with a finished run of the same options and data.");
    auto request = curve.resumingRequest();
    if (!request.finished.empty())
        context.note(concat("Resuming from ", request.finished.back().count(), " heads removed."));
    if (m_repeatedSteps && *m_repeatedSteps > 0)
        request.distil.steps = *m_repeatedSteps;
    auto pruning = context.follow(createPruneJob, subject.set, request,
                                  [&](PruneUpdate update) { take(std::move(update), context); });
    co_yield std::move(pruning);
    curve.isFinished = true;
    if (request.speedUp && !curve.points.empty() && !curve.reachesSpeed())
        curve.points.back().measured.headline.sentence +=
            concat(" That is short of the speed-up of ", *request.speedUp, " that was asked for",
                   request.maxDrop ? ": the budget comes first." : ".");
}

/// Only the last point keeps its weights here.
void PruneAnalysis::take(PruneUpdate update, const Context& context) {
    curve.split = std::move(update.split);
    // It would keep its caches alive.
    if (isForBrowsing)
        curve.split.reportingSet.reset();
    if (!update.point)
        return context.note(update.note.empty() ? trimmed(curve.split.description + ' ' + curve.split.forecast)
                                                : update.note);
    curve.points.resize(update.index);
    curve.timings = std::move(update.timings);
    std::ranges::for_each(curve.points, &CurvePoint::dropWeights);
    const auto& point = curve.points.emplace_back(curvePointOf(std::move(*update.point), subject.set));
    const auto& estimate = point.measured.evaluation.estimates.front();
    const auto removed = curve.plan.request.aimsAtSpeed()
                             ? fmt::format("{:.2f} times as fast, without {}", *point.speedUp(),
                                           spellCut(point.measured.cut, subject.info()))
                             : concat("Heads removed: ", point.mask().count());
    context.note(concat(removed, point.measured.distillation ? ", distilled. " : ". ", metricTitle(estimate.metric),
                        ": ", spellFigure(estimate.value, estimate.metric)));
}

Extent PruneAnalysis::extent() const {
    const auto done = std::ssize(curve.points);
    return {done,
            curve.isFinished ? done
                             : std::max<std::int64_t>(done, plannedPoints(curve.plan.request, curve.layout())) + 1,
            "points"};
}

bool PruneAnalysis::replaces(const Analysis& earlier) {
    const auto& other = same(earlier).curve;
    if (other.id == curve.id) {
        for (std::size_t index = 0; isForBrowsing && index < std::min(curve.points.size(), other.points.size());
             ++index)
            if (const auto& point = other.points[index];
                point.mask().withOriginalWeights() == curve.points[index].mask() &&
                point.weights == curve.points[index].weights && point.measured.cut == curve.points[index].measured.cut)
                curve.points[index] = point;
        return true;
    }
    if (!curve.repeats(other))
        return false;
    if (curve.gates)
        takeLevelsOf(other);
    return curve.isFinished || !other.isFinished;
}

/// A run of gates brings one level at a time.
void PruneAnalysis::takeLevelsOf(const PruningCurve& earlier) {
    const auto settingsOf = [](const PruningCurve& levels) {
        return std::tie(levels.plan.request.metrics, levels.gates->training.steps, levels.gates->mode,
                        levels.gates->locked, levels.gates->off);
    };
    if (settingsOf(curve) != settingsOf(earlier))
        return;
    curve.id = earlier.id;
    for (const auto& point : earlier.points) {
        const auto own = std::ranges::find(curve.points, point.target, &CurvePoint::target);
        if (own == curve.points.end())
            curve.points.push_back(point);
        else if (point.mask().weights() && own->mask() == point.mask().withOriginalWeights())
            *own = point;
        // A level that is only read again has no control beside it.
        else if (own->measured.headline.brief.empty() && !point.measured.headline.brief.empty())
            own->measured.headline = point.measured.headline;
    }
    std::ranges::stable_sort(curve.points, {}, [](const CurvePoint& point) {
        return std::pair(point.mask().count(), point.target.has_value());
    });
}

void PruneAnalysis::resume(const Study& study) {
    for (const auto* earlier : study.all<PruneAnalysis>()) {
        if (repeatsStoredRun && earlier->curve.isFinished && earlier->curve.follows(curve.plan)) {
            curve.timings = earlier->curve.timings;
            m_repeatedSteps = earlier->curve.points.back().measured.distillation.value_or(DistilRecord()).steps;
        } else if (earlier->curve.isResumedBy(curve.plan)) {
            curve = earlier->curve;
        }
    }
}

/// On its last point, unless that is a control whose weights were let go.
void PruneAnalysis::present(Study& study) const {
    study.pruningData = curve.plan.data();
    const auto& result = curve.points.back();
    const auto& mask = result.mask();
    if (!result.weights.empty() && !mask.weights())
        return;
    const auto origin = std::make_shared<const MaskOrigin>(originOf(curve, result, false));
    study.goTo({concat("Command line: ", mask.isShrunken() ? "shrunken, " : "pruned, ", mask.count(), " off"), mask,
                mask.isEmpty() ? nullptr : origin});
    study.metric = curve.plan.request.metrics.front();
    study.decoding = subject.decoding;
    const auto& reported = study.pruningData->reported();
    const auto impact = ImpactAnalysis::of(reported, result.measured.evaluation, subject.decoding);
    if (impact->subject.leftOut == overlapOf(infoOf(reported), origin->usedFor(mask)).leftOut())
        study.put(impact);
}

} // namespace headscope
