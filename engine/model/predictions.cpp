#include "engine/model/predictions.h"

#include "engine/model/logitchunks.h"

namespace headscope {
namespace {

Tensor lossesOf(const Tensor& logProbabilities, const Tensor& targets) {
    return -logProbabilities.gather(1, targets.unsqueeze(1)).flatten();
}

/// In fp32, whatever the stream's type.
Tensor uncappedLogitsOf(const Model& model, const Tensor& states) {
    return model.output.forward(outputFeatures(model, states).to(at::kFloat));
}

Tensor capped(const Tensor& logits, const Model& model) {
    const auto cap = model.architecture.output.softCap;
    return cap ? (logits / *cap).tanh() * *cap : logits;
}

} // namespace

Tensor outputFeatures(const Model& model, const Tensor& states) {
    const auto& described = model.architecture.output;
    if (!model.hidden)
        return states * described.inputScale;
    return model.hiddenNorm.forward(activate(described.activation, model.hidden->forward(states)));
}

Tensor uncheckedLogitsOf(const Model& model, const Tensor& states) {
    return capped(uncappedLogitsOf(model, states), model);
}

Tensor logitsOf(const Model& model, const Tensor& states) {
    const auto logits = uncappedLogitsOf(model, states);
    requireFinite(logits);
    return capped(logits, model);
}

std::int64_t logitRowsPerChunk(const Model& model) {
    const auto outputs = model.output.weight.outputs();
    return logitsPerChunk(outputs, model.device().is_cpu()) / outputs;
}

Verdicts judge(const Model& model, const Tensor& states, const TokenIds& targets, const DenseStates& dense) {
    if (states.size(0) == 0)
        return {};
    const auto chunk = logitRowsPerChunk(model);
    const auto wanted = indexTensor(targets, model.device());
    // One table for all that is found, so that the host waits for a GPU once. Its type holds any token's id.
    enum Row { Best, Losses, Confidences, DenseBest, DenseLosses, Divergences };
    const auto found = states.new_empty({dense.model ? Divergences + 1 : DenseBest, states.size(0)}, at::kDouble);
    for (std::int64_t first = 0; first < states.size(0); first += chunk) {
        const auto part = found.slice(1, first, first + chunk);
        const auto predict = [&](const Model& predictor, const Tensor& all, Row best) {
            const auto logits = uncheckedLogitsOf(predictor, all.slice(0, first, first + chunk));
            part[best].copy_(placesOfBest(logits));
            return logits.log_softmax(1);
        };
        const auto own = predict(model, states, Best);
        part[Losses].copy_(lossesOf(own, wanted.slice(0, first, first + chunk)));
        part[Confidences].copy_(lossesOf(own, part[Best].to(at::kLong).clamp_min_(0)).neg_().exp_());
        if (dense.model) {
            const auto theirs = predict(*dense.model, dense.states, DenseBest);
            part[DenseLosses].copy_(lossesOf(theirs, wanted.slice(0, first, first + chunk)));
            // Rounding can take a divergence near zero below it.
            own.sub_(theirs);
            part[Divergences].copy_(own.mul_(theirs.exp_()).sum(1).neg_().clamp_min_(0));
        }
    }
    const auto rows = found.cpu();
    requireFinite(rows);
    Verdicts verdicts{readPlaces(rows[Best]), toFloats(rows[Losses]), toFloats(rows[Confidences])};
    if (dense.model) {
        verdicts.denseBest = readPlaces(rows[DenseBest]);
        verdicts.denseLosses = toFloats(rows[DenseLosses]);
        verdicts.divergences = toFloats(rows[Divergences]);
    }
    return verdicts;
}

Tensor crossEntropy(const Model& model, const Tensor& states, std::span<const TokenId> targets) {
    return lossesOf(uncheckedLogitsOf(model, states).log_softmax(1),
                    indexTensor({targets.begin(), targets.end()}, model.device()));
}

} // namespace headscope
