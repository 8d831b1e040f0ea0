#include "engine/study/study.h"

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

/// A command that goes on in a run's folder brings only its own levels, and the weights of only the last.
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
    for (const auto& point : known->points) {
        const auto own = std::ranges::find(curve.points, point.target, &CurvePoint::target);
        if (own == curve.points.end())
            curve.points.push_back(point);
        else if (point.mask().weights() && own->mask() == point.mask().withOriginalWeights())
            *own = point;
    }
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
                   one.leftOut == other.leftOut && one.estimates.front().metric == other.estimates.front().metric;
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
        [](SavedSweep& later, SavedSweep& earlier) {
            later.trials.merge(earlier.trials);
            if (later.heads != earlier.heads)
                later.heads = later.heads.empty() || earlier.heads.empty() ? "" : earlier.heads + ',' + later.heads;
        });
    keepLatestBy(randomMasks, [](const SavedRandomMasks& saved) {
        const auto& request = saved.request;
        return std::tie(saved.set, request.masks, request.metrics, request.decoding, request.examples);
    });
    keepLatestBy(roles, [](const SavedRoles& saved) { return std::tie(saved.set, saved.report->request); });
    keepLatestBy(sentences,
                 [](const SavedSentences& saved) { return std::tie(saved.set, saved.mask, saved.decoding); });
    const auto isReplacedBy = [](const PruningCurve& earlier, const PruningCurve& later) {
        constexpr auto finished = PruningCurve::Status::Finished;
        return later.repeats(earlier) && (later.status == finished || earlier.status != finished);
    };
    keepLatest(curves, isReplacedBy, [](const auto&, const auto&) {});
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

bool Results::hasFigures() const {
    return !evaluations.empty() || !sweeps.empty() || !randomMasks.empty() || !curves.empty();
}

void Study::dropSpareWeights() {
    const auto isInUse = [this](const HeadMask& mask) {
        return std::ranges::count(history, mask, &NamedMask::mask) > 0 ||
               std::ranges::count(namedMasks, mask, &NamedMask::mask) > 0;
    };
    for (auto& curve : results.curves)
        for (auto& point : curve.points)
            if (!curve.gates && &point != &curve.points.back() && !isInUse(point.mask()))
                point.measured.evaluation.mask = point.mask().withOriginalWeights();
}

void Study::goTo(NamedMask edit) {
    const auto known = std::ranges::find(history, edit.mask, &NamedMask::mask);
    currentEdit = static_cast<int>(known - history.begin());
    if (known == history.end())
        history.push_back(std::move(edit));
    // Another run has reached the same heads, and its verdict is the one that counts now.
    else if (edit.origin)
        *known = std::move(edit);
}

void Study::absorb(Study later) {
    goTo(later.history.at(later.currentEdit));
    // A command that measures or decodes nothing has only the defaults for these.
    if (later.results.hasFigures())
        metric = later.metric;
    if (later.results.hasFigures() || !later.results.sentences.empty())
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
