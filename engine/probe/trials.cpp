#include "engine/probe/trials.h"

#include "engine/core/shuffle.h"
#include "engine/probe/statistics.h"

#include <algorithm>

namespace headscope {
namespace {

constexpr int mostRepeats = 1000;

bool isBetter(const Estimate& first, const Estimate& second) {
    return isLowerBetter(first.metric) ? first.value < second.value : first.value > second.value;
}

} // namespace

HeadMask maskWithout(HeadId head, HeadMask base) {
    base.setOff(head);
    return base;
}

SweepSummary summariseSweep(const HeadEstimates& estimates, int heads) {
    SweepSummary summary;
    for (const auto& [head, estimate] : estimates) {
        summary.changes.set(head, estimate.change());
        if (estimate.tailPValue)
            summary.pValues.set(head, *estimate.tailPValue);
    }
    summary.correctedPValues = benjaminiHochberg(summary.pValues, heads);
    return summary;
}

int countSignificant(const HeadScores& pValues) {
    return static_cast<int>(
        std::ranges::count_if(pValues.values(), [](const auto& entry) { return entry.second < significanceLevel; }));
}

HeadMask maskKeepingOnly(HeadId head, const HeadLayout& layout, HeadMask base) {
    for (const auto other : layout.heads(head.layer))
        base.setOff(other, other != head);
    return base;
}

std::map<LayerId, HeadId> bestSurvivors(const HeadEstimates& estimates) {
    std::map<LayerId, HeadId> best;
    for (const auto& [head, estimate] : estimates)
        if (auto& leader = best.try_emplace(head.layer, head).first->second; isBetter(estimate, estimates.at(leader)))
            leader = head;
    return best;
}

std::vector<HeadMask> randomMasksLike(const HeadMask& mask, const HeadLayout& layout, int count, std::uint64_t seed) {
    auto heads = layout.heads();
    // Only the heads that read the input have positions.
    const auto readsOutput = [input = layout.layers().front().kind](HeadId head) { return head.layer.kind != input; };
    if (!mask.places().empty())
        std::erase_if(heads, readsOutput);
    if (!mask.places().empty() && std::ranges::any_of(mask.offHeads(), readsOutput))
        throw InputError("Random masks cannot match one that has both positions and heads of the decoder.");
    std::mt19937_64 seeds(seed);
    std::set<std::set<HeadId>> seen{mask.offHeads()};
    std::vector<HeadMask> masks;
    // Draws that only repeat mean that there are no more masks of this size.
    for (int repeats = 0; std::ssize(masks) < count && repeats < mostRepeats;) {
        HeadMask random;
        random.setAblation(mask.ablation());
        const auto order = shuffledIndices(static_cast<int>(heads.size()), seeds());
        for (int drawn = 0; const auto head : mask.offHeads())
            random.setOffAt(heads.at(order.at(drawn++)), mask.placesOf(head));
        repeats = seen.insert(random.offHeads()).second ? 0 : repeats + 1;
        if (repeats == 0)
            masks.push_back(std::move(random));
    }
    return masks;
}

RandomControl compareWithRandom(const Estimate& own, const std::vector<Estimate>& random) {
    RandomControl control{
        .lowest = random.at(0).value, .highest = random.at(0).value, .masks = static_cast<int>(random.size())};
    for (const auto& estimate : random) {
        control.mean += estimate.value / control.masks;
        control.lowest = std::min(control.lowest, estimate.value);
        control.highest = std::max(control.highest, estimate.value);
        control.asGood += isBetter(own, estimate) ? 0 : 1;
        control.asBad += isBetter(estimate, own) ? 0 : 1;
    }
    return control;
}

} // namespace headscope
