#include "engine/analyses/gates/gatesettings.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/task/workspace.h"
#include "engine/train/trainer.h"

namespace headscope {
namespace {

/// Each family's name for the dropout on a branch's output. Those that have none were trained without.
double dropoutOf(const Config& config) {
    for (const char* key : {"hidden_dropout_prob", "dropout_rate", "resid_pdrop", "mlp_dropout", "dropout"})
        if (config[key])
            return config[key].number();
    return 0;
}

std::string spell(const std::set<HeadId>& heads, const HeadLayout& layout) {
    HeadMask mask;
    for (const auto head : heads)
        mask.setOff(head);
    return heads.empty() ? "none" : mask.spelling(layout);
}

} // namespace

GatesRequest settled(GatesRequest request, const Workspace& data, const std::vector<int>& positions,
                     const Workspace& heldOut) {
    auto& options = request.training;
    requireValid(options);
    for (const double rate : {request.relativeRate, request.gateLearningRate.value_or(1)})
        if (!std::isfinite(rate) || rate <= 0)
            throw InputError("A learning rate must be above zero.");
    options = settled(options, heldOut);
    options.dropout =
        options.dropout.value_or(request.mode == GateMode::Frozen ? 0 : dropoutOf(data.model()->architecture.config));
    if (options.batchTokens == 0)
        options.batchTokens = GatesRequest::defaultBatchTokens;
    if (options.steps == 0)
        options.steps = options.epochs > 0 ? batchOrderOf(data, positions, options.batchTokens).stepsIn(options.epochs)
                                           : GatesRequest::defaultSteps;
    options.epochs = 0;
    // Training would bring them back.
    const auto silent = silentHeads(*data.model());
    for (const auto head : silent.offHeads())
        if (!request.locked.contains(head))
            request.off.insert(head);
    return request;
}

RunSettings settingsOf(const GatesRequest& request, const Workspace& data, const std::vector<int>& positions) {
    const auto& options = request.training;
    const auto& layout = data.info().layout;
    std::vector<std::string> kinds;
    for (const auto kind : gatedKinds(request, layout))
        kinds.emplace_back(kindName(kind));
    const auto spellRate = [](std::optional<double> rate) { return rate ? concat(*rate) : "default"; };
    return {"gates",
            {{"--mode", std::string(gateModeName(request.mode))},
             {"--kinds", join(kinds, ",")},
             {"--lock", spell(request.locked, layout)},
             {"--off", spell(request.off, layout)},
             {"--steps", concat(options.steps)},
             {"--batch-tokens", concat(options.batchTokens)},
             {"--dropout", concat(*options.dropout)},
             {"--label-smoothing", concat(*options.labelSmoothing)},
             {"--gate-noise", request.drawsPerBatch ? "batch" : "example"},
             {"--from-refit", request.startsFromRefit ? "yes" : "no"},
             {"--distil", request.distils ? "yes" : "no"},
             {"--seed", concat(data.info().request.seed)}},
            {{"weights", fingerprintOf(*data.model())}, {"training examples", fingerprintOf(data, positions)}},
            {{"--learning-rate", spellRate(options.learningRate)},
             {"--relative-rate", concat(request.relativeRate)},
             {"--gate-learning-rate", spellRate(request.gateLearningRate)},
             {"--precision", std::string(precisionName(options.precision))}}};
}

} // namespace headscope
