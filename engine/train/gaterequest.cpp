#include "engine/train/gaterequest.h"

#include "engine/core/errors.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace headscope {

namespace {

void requireReachable(const GateTarget& target, int locked, int gated) {
    if (target.lambda && target.heads)
        throw InputError("Give either lambda or a number of heads to keep.");
    if (target.lambda && (!std::isfinite(*target.lambda) || *target.lambda <= 0))
        throw InputError("Lambda must be above zero. The control trains without a penalty.");
    if (target.heads && (*target.heads < locked || *target.heads >= locked + gated))
        throw InputError("Keep from ", locked, " to ", locked + gated - 1, " heads: there are ", locked + gated,
                         " of those kinds", locked > 0 ? concat(", of which ", locked, " are locked.") : ".");
}

} // namespace

std::string_view gateModeName(GateMode mode) {
    constexpr std::array<std::string_view, gateModes.size()> names{"encoder", "all", "frozen"};
    return names.at(static_cast<std::size_t>(mode));
}

GateMode defaultGateMode(const HeadLayout& layout) {
    return layout.layerCount(AttentionKind::Cross) > 0 ? GateMode::Encoder : GateMode::All;
}

std::string GateTarget::name() const {
    if (!lambda)
        return heads ? concat("keep-", *heads) : "control";
    // The shortest spelling that tells it from any other number.
    std::array<char, 32> digits{};
    return "lambda-" + std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), *lambda).ptr);
}

std::set<AttentionKind> gatedKinds(const GatesRequest& request, const HeadLayout& layout) {
    if (!request.kinds.empty())
        return request.kinds;
    if (request.mode == GateMode::Encoder)
        return {AttentionKind::Encoder};
    std::set<AttentionKind> kinds;
    for (const auto layer : layout.layers())
        kinds.insert(layer.kind);
    return kinds;
}

std::vector<HeadId> gatedHeads(const GatesRequest& request, const HeadLayout& layout) {
    const PruneRequest pruning{.kinds = gatedKinds(request, layout), .locked = request.locked, .off = request.off};
    if (request.mode == GateMode::Encoder && layout.layerCount(AttentionKind::Encoder) == 0)
        throw InputError("This model has no encoder. Choose the mode 'all' or 'frozen'.");
    if (request.mode == GateMode::Encoder && pruning.kinds != std::set{AttentionKind::Encoder})
        throw InputError("The mode 'encoder' gates only the encoder. For other kinds, choose 'all' or 'frozen'.");
    if (request.mode == GateMode::Frozen && request.target.isControl())
        throw InputError("With frozen weights the control is the original model, so there is none to train.");
    if (request.mode == GateMode::Frozen && request.startsFromRefit)
        throw InputError("With frozen weights nothing can start from refitted ones. Choose another mode.");
    plannedCounts(pruning, layout);
    auto heads = removableHeads(pruning, layout);
    if (heads.empty())
        throw InputError("There is no head to gate: every one is locked or off.");
    const auto locked =
        std::ranges::count_if(request.locked, [&](HeadId head) { return pruning.kinds.contains(head.layer.kind); });
    requireReachable(request.target, static_cast<int>(locked), static_cast<int>(heads.size()));
    return heads;
}

int openAtStart(const GatesRequest& request, const HeadLayout& layout) {
    if (request.target.isControl())
        return 0;
    const int gated = static_cast<int>(gatedHeads(request, layout).size());
    if (!request.startsFromRefit)
        return gated;
    // The last heads are the dear ones, and gates choose among those.
    const int wanted = std::min(gated, request.target.heads.value_or(gated / 3));
    return wanted + (gated - wanted + 3) / 4;
}

std::string originOf(const GateTarget& target, GateMode mode, const DataSplit& split) {
    const auto& [lambda, heads] = target;
    const auto how = lambda  ? concat("Chosen by Hard Concrete gates with lambda ", *lambda)
                     : heads ? concat("Chosen by Hard Concrete gates that were steered to keep ", *heads, " heads")
                             : "A control for pruning by gates, trained for as long without them";
    return concat(how, ", in the mode '", gateModeName(mode), "'. ", split.description);
}

} // namespace headscope
