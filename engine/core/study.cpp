#include "engine/core/study.h"

#include <algorithm>
#include <ranges>

namespace headscope {
namespace {

template <typename Item>
void appendTo(std::vector<Item>& items, std::vector<Item>& later) {
    std::ranges::move(later, std::back_inserter(items));
}

/// Keeps the last of the items that are alike, after `merge` has had each earlier one.
template <typename Item, typename Alike, typename Merge>
void keepLatest(std::vector<Item>& items, Alike areAlike, Merge merge) {
    std::vector<Item> kept;
    for (auto& item : items | std::views::reverse) {
        const auto later = std::ranges::find_if(kept, [&](const Item& other) { return areAlike(item, other); });
        if (later == kept.end())
            kept.push_back(std::move(item));
        else
            merge(*later, item);
    }
    std::ranges::reverse(kept);
    items = std::move(kept);
}

template <typename Item, typename Key>
void keepLatestBy(std::vector<Item>& items, Key keyOf) {
    keepLatest(
        items, [keyOf](const Item& first, const Item& second) { return keyOf(first) == keyOf(second); },
        [](const Item&, const Item&) {});
}

/// A command that goes on in a run's folder brings only its own levels.
void keepEarlierLevels(const Results& earlier, Results& later) {
    if (!earlier.gates || !later.gates || later.curves.empty())
        return;
    const auto settingsOf = [](const SavedGates& gates) {
        const auto& request = gates.plan.request;
        return std::tie(request.training.folder, request.training.steps, request.mode, request.locked, request.off);
    };
    auto& curve = later.curves.back();
    const auto known = std::ranges::find_if(earlier.curves, [&](const auto& other) { return other.repeats(curve); });
    if (known == earlier.curves.end() || settingsOf(*earlier.gates) != settingsOf(*later.gates))
        return;
    for (const auto& point : known->points)
        if (std::ranges::count(curve.points, point.target, &CurvePoint::target) == 0)
            curve.points.push_back(point);
    std::ranges::stable_sort(curve.points, {}, [](const CurvePoint& point) { return point.mask().count(); });
    auto& runs = later.gates->runs;
    for (const auto& run : earlier.gates->runs | std::views::reverse)
        if (std::ranges::count(runs, run.target, &GateRun::target) == 0)
            runs.insert(runs.begin(), run);
}

} // namespace

const ScoreMap* Results::scoresFor(const WorkspaceHandle& set, const ScoreRequest& request) const {
    for (const auto& [own, slice, map] : scores | std::views::reverse) {
        const int wanted = map.unit == "examples" ? request.examples : request.targetPositions;
        if (own == set && map.kind == request.kind && map.isPerToken == request.isPerToken && slice == request.slice &&
            map.mask.computesSameAs(request.mask) &&
            (map.total == map.available || (wanted > 0 && map.total >= wanted)))
            return &map;
    }
    return nullptr;
}

const SentenceTable* Results::sentencesFor(const WorkspaceHandle& set, const HeadMask& mask,
                                           DecodingOptions decoding) const {
    for (const auto& saved : sentences | std::views::reverse)
        if (saved.set == set && saved.mask.computesSameAs(mask) && saved.decoding == decoding)
            return &saved.table;
    return nullptr;
}

void Results::append(Results later) {
    appendTo(evaluations, later.evaluations);
    appendTo(scores, later.scores);
    appendTo(sweeps, later.sweeps);
    appendTo(randomMasks, later.randomMasks);
    appendTo(roles, later.roles);
    appendTo(sentences, later.sentences);
    appendTo(curves, later.curves);
    appendTo(speeds, later.speeds);
    if (later.gates)
        gates = std::move(later.gates);
    if (later.dynamics)
        dynamics = std::move(later.dynamics);
}

void Results::dropOutdated() {
    keepLatest(
        evaluations,
        [](const SavedEvaluation& first, const SavedEvaluation& second) {
            const auto &one = first.evaluation, &other = second.evaluation;
            return first.set == second.set && first.decoding == second.decoding && one.mask == other.mask &&
                   one.estimates.front().metric == other.estimates.front().metric;
        },
        [](SavedEvaluation& later, SavedEvaluation& earlier) {
            if (earlier.evaluation.done > later.evaluation.done)
                later = std::move(earlier);
        });
    keepLatestBy(scores, [](const SavedScores& saved) {
        return std::tie(saved.set, saved.map.kind, saved.map.total, saved.map.isPerToken, saved.map.mask, saved.slice);
    });
    const auto conditionsOf = [](const SavedSweep& sweep) {
        return std::tie(sweep.set, sweep.experiment, sweep.metric, sweep.sample, sweep.base, sweep.decoding,
                        sweep.sliceKey);
    };
    keepLatest(
        sweeps, [&](const auto& first, const auto& second) { return conditionsOf(first) == conditionsOf(second); },
        [](SavedSweep& later, SavedSweep& earlier) { later.trials.merge(earlier.trials); });
    keepLatestBy(randomMasks, [](const SavedRandomMasks& saved) {
        const auto& request = saved.request;
        return std::tie(saved.set, request.masks, request.metrics, request.decoding, request.examples);
    });
    keepLatestBy(roles, [](const SavedRoles& saved) { return std::tie(saved.set, saved.report->request); });
    keepLatestBy(sentences,
                 [](const SavedSentences& saved) { return std::tie(saved.set, saved.mask, saved.decoding); });
    keepLatest(curves, std::mem_fn(&PruningCurve::repeats), [](const auto&, const auto&) {});
    keepLatestBy(speeds,
                 [](const SavedSpeed& saved) { return std::tie(saved.length, saved.speed.batchSize, saved.off); });
}

void Results::keepOnly(const std::vector<WorkspaceHandle>& sets) {
    const auto isOther = [&sets](const WorkspaceHandle& set) { return std::ranges::count(sets, set) == 0; };
    const auto isOfOther = [&isOther](const auto& saved) { return isOther(saved.set); };
    const auto needsOther = [&isOther](const PruningPlan& plan) {
        return isOther(plan.calibration) || isOther(plan.data().reported());
    };
    std::erase_if(evaluations, isOfOther);
    std::erase_if(scores, isOfOther);
    std::erase_if(sweeps, isOfOther);
    std::erase_if(randomMasks, isOfOther);
    std::erase_if(roles, isOfOther);
    std::erase_if(sentences, isOfOther);
    std::erase_if(curves, [&needsOther](const PruningCurve& curve) { return needsOther(curve.plan); });
    if (gates && needsOther(gates->plan.curve))
        gates.reset();
}

void Study::goTo(NamedMask edit) {
    const auto known = std::ranges::find(history, edit.mask, &NamedMask::mask);
    currentEdit = static_cast<int>(known - history.begin());
    if (known == history.end())
        history.push_back(std::move(edit));
}

void Study::absorb(Study later) {
    goTo(later.history.at(later.currentEdit));
    metric = later.metric;
    decoding = later.decoding;
    if (later.scoring) {
        scoring = later.scoring;
        scoring->isOnSecondSet = later.sets.at(later.scoring->isOnSecondSet ? 1 : 0) != sets.front();
    }
    if (later.pruningData)
        pruningData = later.pruningData;
    for (auto& reference : later.references)
        if (std::ranges::count(references, reference.ablation, &SavedReference::ablation) == 0)
            references.push_back(std::move(reference));
    keepEarlierLevels(results, later.results);
    results.append(std::move(later.results));
}

} // namespace headscope
