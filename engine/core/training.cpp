#include "engine/core/training.h"

#include "engine/core/errors.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iomanip>

namespace headscope {
namespace {

double logChoose(int total, int chosen) {
    return std::lgamma(total + 1) - std::lgamma(chosen + 1) - std::lgamma(total - chosen + 1);
}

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

void requireValid(const TrainingOptions& options) {
    if (options.steps > 0 && options.epochs > 0)
        throw InputError("Give either the steps or the epochs to train for.");
    if (std::min({options.steps, options.epochs, options.batchTokens, options.microBatchTokens, options.saveEvery}) < 0)
        throw InputError("Steps, epochs and tokens cannot be negative.");
    if (const double rate = options.learningRate.value_or(1); !std::isfinite(rate) || rate <= 0)
        throw InputError("The learning rate must be above zero.");
    for (const double share : {options.dropout.value_or(0), options.labelSmoothing.value_or(0)})
        if (std::isnan(share) || share < 0 || share >= 1)
            throw InputError("Dropout and label smoothing must be at least 0 and below 1.");
}

std::string_view precisionName(TrainingPrecision precision) {
    return precision == TrainingPrecision::Mixed ? "bf16" : "fp32";
}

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
    plannedCounts(pruning, layout);
    auto heads = removableHeads(pruning, layout);
    if (heads.empty())
        throw InputError("There is no head to gate: every one is locked or off.");
    const auto locked =
        std::ranges::count_if(request.locked, [&](HeadId head) { return pruning.kinds.contains(head.layer.kind); });
    requireReachable(request.target, static_cast<int>(locked), static_cast<int>(heads.size()));
    return heads;
}

RoleSurvival roleSurvival(const GateLevel& level) {
    RoleSurvival counts;
    for (const auto head : level.gated) {
        if (head.layer.kind == AttentionKind::Cross)
            continue;
        const bool hadRole = level.rolesBefore.contains(head);
        ++(hadRole ? counts.withRole : counts.withoutRole);
        (hadRole ? counts.keptWithRole : counts.keptWithoutRole) += level.mask().isOff(head) ? 0 : 1;
    }
    // Fisher's exact test, one-sided.
    const int kept = counts.keptWithRole + counts.keptWithoutRole;
    double tail = 0;
    for (int withRole = counts.keptWithRole; withRole <= std::min(kept, counts.withRole); ++withRole)
        tail += std::exp(logChoose(counts.withRole, withRole) + logChoose(counts.withoutRole, kept - withRole) -
                         logChoose(counts.withRole + counts.withoutRole, kept));
    counts.pValue = std::min(1.0, tail);
    return counts;
}

std::string describe(const RoleSurvival& survival) {
    if (survival.withRole == 0 || survival.withoutRole == 0)
        return concat("Of the gated self-attention heads, ", survival.withRole == 0 ? "none" : "all",
                      " had a role in the original model, so there is nothing to compare.");
    return concat(survival.keptWithRole, " of the ", survival.withRole, " gated heads that had a role stay, and ",
                  survival.keptWithoutRole, " of the ", survival.withoutRole,
                  " that had none (p = ", std::setprecision(2), survival.pValue,
                  " that chance favours roles so much).");
}

std::string originOf(const GateTarget& target, GateMode mode, const DataSplit& split) {
    const auto& [lambda, heads] = target;
    const auto how = lambda  ? concat("Chosen by Hard Concrete gates with lambda ", *lambda)
                     : heads ? concat("Chosen by Hard Concrete gates that were steered to keep ", *heads, " heads")
                             : "A control for pruning by gates, trained for as long without them";
    return concat(how, ", in the mode '", gateModeName(mode), "'. ", split.description);
}

HeadCounts keptCounts(const HeadLayout& layout, const HeadMask& mask) {
    HeadCounts counts;
    for (const auto layer : layout.layers())
        counts[layer.kind].push_back(static_cast<int>(
            std::ranges::count_if(layout.heads(layer), [&mask](HeadId head) { return !mask.isOff(head); })));
    return counts;
}

std::string spell(const HeadCounts& counts) {
    std::string text;
    for (const auto& [kind, byLayer] : counts)
        for (std::size_t layer = 0; layer < byLayer.size(); ++layer)
            text += concat(layer == 0 ? concat(text.empty() ? "" : " ", kindName(kind), '=') : ",", byLayer[layer]);
    return text;
}

ScratchRequest withPreset(ScratchRequest request, TrainingPreset preset) {
    const bool isBase = preset == TrainingPreset::Base;
    const auto fill = [isBase](int& value, int small, int base) { value = value > 0 ? value : isBase ? base : small; };
    auto& [width, feedForwardSize, layers, heads, vocabularySize, headCounts] = request.shape;
    fill(width, 256, 512);
    fill(feedForwardSize, 512, 2048);
    fill(layers, 3, 6);
    fill(heads, 8, 8);
    fill(vocabularySize, 4000, 32'000);
    fill(request.warmUpSteps, 400, 4000);
    auto& training = request.training;
    fill(training.batchTokens, 2048, 25'000);
    if (training.steps == 0 && training.epochs == 0)
        fill(isBase ? training.steps : training.epochs, 10, 100'000);
    training.dropout = training.dropout.value_or(0.1);
    training.learningRate = training.learningRate.value_or(isBase ? 7e-4 : 1.5e-3);
    return request;
}

std::string CheckpointCurve::title() const {
    return epoch ? concat("epoch ", std::round(*epoch * 100) / 100) : concat("step ", step);
}

std::optional<double> relativeScore(const Estimate& estimate) {
    const auto [part, whole] = isLowerBetter(estimate.metric) ? std::pair(estimate.baseline, estimate.value)
                                                              : std::pair(estimate.value, estimate.baseline);
    return whole > 0 && estimate.baseline > 0 ? std::optional(part / whole) : std::nullopt;
}

} // namespace headscope
