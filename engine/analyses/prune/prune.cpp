#include "engine/analyses/prune/prune.h"

#include "engine/analyses/evaluate/evaluate.h"
#include "engine/analyses/prune/curves.h"
#include "engine/core/wording.h"
#include "engine/prune/prunejob.h"
#include "engine/study/context.h"

namespace headscope {

const AnalysisKind PruneAnalysis::description{
    .command = "prune",
    .title = "Pruning",
    .summary = "Remove heads within a budget, and measure what that costs",
    .example = "--model my-classifier --data train.tsv --eval-data dev.tsv --remove 40% --out pruned --format compact",
    .key = "curves",
    .needs = {.secondSet = true, .decoding = true}};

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
    fields.share("--remove", request.share, "The share of the heads to remove, as in 40%").isSpeltOut = true;
    fields.number("--max-drop", request.maxDrop,
                  "Remove heads while the data shows that the first metric loses at most this");
    fields.heads("--lock", request.locked, "Heads that must stay");
    fields.count("--seeds", request.seeds, "How many orders --method random draws", 1, 1000);
    declareCurve(fields, request);
}

void PruneAnalysis::prepare() {
    auto& request = curve.plan.request;
    curve.plan.calibration = subject.set;
    request.evaluation = subject.second;
    request.off = subject.mask.offHeads();
    request.decoding = subject.decoding;
    if (request.metrics.empty())
        request.metrics = infoOf(curve.plan.data().reported()).usualMetrics();
    plannedCounts(request, curve.layout());
}

Steps PruneAnalysis::run(Context& context) {
    if (!curve.points.empty())
        context.note(concat("Resuming from ", curve.points.back().mask().count(), " heads removed."));
    auto pruning = context.follow(createPruneJob, subject.set, curve.resumingRequest(),
                                  [&](PruneUpdate update) { take(std::move(update), context); });
    co_yield std::move(pruning);
    curve.isFinished = true;
}

/// Only the last point keeps its weights here.
void PruneAnalysis::take(PruneUpdate update, const Context& context) {
    curve.split = std::move(update.split);
    // It would keep its caches alive.
    if (isForBrowsing)
        curve.split.reportingSet.reset();
    if (!update.point)
        return context.note(trimmed(curve.split.description + ' ' + curve.split.forecast));
    const int count = update.point->mask().count();
    std::erase_if(curve.points, [count](const CurvePoint& resumed) { return resumed.mask().count() >= count; });
    std::ranges::for_each(curve.points, &CurvePoint::dropWeights);
    const auto estimate = curve.points.emplace_back(curvePointOf(std::move(*update.point), subject.set))
                              .measured.evaluation.estimates.front();
    context.note(concat("Heads removed: ", count, ". ", metricTitle(estimate.metric), ": ",
                        spellFigure(estimate.value, estimate.metric)));
}

Extent PruneAnalysis::extent() const {
    const auto done = std::ssize(curve.points);
    return {done,
            curve.isFinished ? done : std::max(done, std::ssize(plannedCounts(curve.plan.request, curve.layout()))) + 1,
            "points"};
}

bool PruneAnalysis::replaces(const Analysis& earlier) {
    const auto& other = same(earlier).curve;
    if (other.id == curve.id) {
        for (std::size_t index = 0; isForBrowsing && index < std::min(curve.points.size(), other.points.size());
             ++index)
            if (const auto& point = other.points[index];
                point.mask().withOriginalWeights() == curve.points[index].mask())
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
    for (const auto* earlier : study.all<PruneAnalysis>())
        if (earlier->curve.isResumedBy(curve.plan))
            curve = earlier->curve;
}

/// On its last point, unless that is a control whose weights were let go.
void PruneAnalysis::present(Study& study) const {
    study.pruningData = curve.plan.data();
    const auto& result = curve.points.back();
    const auto& mask = result.mask();
    if (!result.weights.empty() && !mask.weights())
        return;
    const auto origin = std::make_shared<const MaskOrigin>(originOf(curve, result, false));
    study.goTo({concat("Command line: pruned, ", mask.count(), " off"), mask, mask.isEmpty() ? nullptr : origin});
    study.metric = curve.plan.request.metrics.front();
    study.decoding = subject.decoding;
    const auto& reported = study.pruningData->reported();
    const auto impact = ImpactAnalysis::of(reported, result.measured.evaluation, subject.decoding);
    if (impact->subject.leftOut == overlapOf(infoOf(reported), origin->usedFor(mask)).leftOut())
        study.put(impact);
}

} // namespace headscope
