#include "engine/prune/prunerequest.h"

#include "engine/core/errors.h"

#include <algorithm>
#include <cmath>

namespace headscope {
namespace {

bool isOfKinds(HeadId head, const PruneRequest& request) {
    return request.kinds.empty() || request.kinds.contains(head.layer.kind);
}

int roundedUp(double share, int heads) {
    // 0.1 * 3 * 10 is a little over 3.
    return static_cast<int>(std::ceil(share * heads - 1e-9));
}

void requireValid(const PruneRequest& request, const HeadLayout& layout) {
    if (!std::isfinite(request.share) || request.share < 0 || request.share > 1)
        throw InputError("The share of heads to remove must lie between 0% and 100%.");
    if (!std::isfinite(request.step) || request.step <= 0 || request.step > 1)
        throw InputError("The step must be above 0% and at most 100%.");
    if (request.maxDrop && (!std::isfinite(*request.maxDrop) || *request.maxDrop < 0))
        throw InputError("The largest drop must be zero or more.");
    if (request.speedUp && (!std::isfinite(*request.speedUp) || *request.speedUp <= 1))
        throw InputError("The speed-up must be above 1, as in 2 for twice as fast.");
    if (const double minutes = request.distil.minutes.value_or(1); !std::isfinite(minutes) || minutes <= 0)
        throw InputError("The minutes of distillation must be above zero.");
    if (request.searchesShapes() && request.method != PruneMethod::Refit)
        throw InputError("Only the method 'refit' removes units and layers, or keeps to stock shapes.");
    if (request.distil.isWanted() && request.method == PruneMethod::Random)
        throw InputError("The random control is not distilled. Choose another method.");
    if (request.seeds < 1)
        throw InputError("The random control needs at least one seed.");
    for (const auto kind : request.kinds)
        if (layout.layerCount(kind) == 0)
            throw InputError("This model has no attention of the kind '", kindName(kind), "'.");
    for (const auto* heads : {&request.off, &request.locked})
        for (const auto head : *heads)
            if (!layout.contains(head))
                throw InputError("This model has no head ", head.name(), ".");
    for (const auto head : request.off)
        if (request.locked.contains(head))
            throw InputError(head.name(), " is both off and locked. Choose one.");
}

} // namespace

std::string_view pruneMethodName(PruneMethod method) {
    constexpr std::array<std::string_view, pruneMethods.size()> names{"refit", "michel", "iterative", "random"};
    return names.at(static_cast<std::size_t>(method));
}

std::string_view prunedPartName(PrunedPart part) {
    constexpr std::array<std::string_view, prunedParts.size()> names{"heads", "units", "layers"};
    return names.at(static_cast<std::size_t>(part));
}

int plannedPoints(const PruneRequest& request, const HeadLayout& layout) {
    const int distilled = request.distil.isWanted() ? 1 : 0;
    if (!request.aimsAtSpeed())
        return static_cast<int>(plannedCounts(request, layout).size()) + distilled;
    requireValid(request, layout);
    return roundedUp(std::log(request.speedUp.value_or(2)) / std::log(largestSpeedStep), 1) + distilled;
}

std::vector<HeadId> removableHeads(const PruneRequest& request, const HeadLayout& layout) {
    auto heads = layout.heads();
    std::erase_if(heads, [&request](HeadId head) {
        return !isOfKinds(head, request) || request.locked.contains(head) || request.off.contains(head);
    });
    return heads;
}

std::vector<int> countsWithin(int passed, int failed) {
    constexpr int parts = 4;
    std::vector<int> counts;
    for (int part = 1; part < parts; ++part)
        if (const int count = passed + (failed - passed) * part / parts;
            count > (counts.empty() ? passed : counts.back()))
            counts.push_back(count);
    return counts;
}

int headsOfKinds(const PruneRequest& request, const HeadLayout& layout) {
    return static_cast<int>(std::ranges::count_if(layout.heads(), [&](HeadId id) { return isOfKinds(id, request); }));
}

std::vector<int> plannedCounts(const PruneRequest& request, const HeadLayout& layout) {
    requireValid(request, layout);
    const int heads = headsOfKinds(request, layout);
    const auto off = static_cast<int>(request.off.size());
    const auto offOfOtherKinds =
        static_cast<int>(std::ranges::count_if(request.off, [&](HeadId head) { return !isOfKinds(head, request); }));
    const int most = off + static_cast<int>(removableHeads(request, layout).size());
    const int wanted = offOfOtherKinds + roundedUp(request.share, heads);
    // 100% means all that may go.
    if (wanted > most && request.share < 1)
        throw InputError("That share is ", wanted, " heads, but only ", most, " can go: the others are locked.");
    const int last = std::clamp(wanted, off, most);
    if (last == 0)
        throw InputError("There is no head to remove: the share is zero, or every head is locked or gone.");

    std::vector<int> counts;
    if (off > 0)
        counts.push_back(off);
    const double step = std::max(request.step, 1.0 / std::max(heads, 1));
    for (int steps = 1; counts.empty() || counts.back() < last; ++steps) {
        const int count = std::min(last, offOfOtherKinds + roundedUp(steps * step, heads));
        if (counts.empty() || count > counts.back())
            counts.push_back(count);
    }
    return counts;
}

} // namespace headscope
