#include "engine/model/predictions.h"

#include "engine/model/logitchunks.h"

namespace headscope {
namespace {

template <typename Element>
void append(std::vector<Element>& all, const std::vector<Element>& more) {
    all.insert(all.end(), more.begin(), more.end());
}

Tensor lossesOf(const Tensor& logProbabilities, std::span<const TokenId> targets) {
    const auto wanted = indexTensor({targets.begin(), targets.end()}, logProbabilities.device());
    return -logProbabilities.gather(1, wanted.unsqueeze(1)).flatten();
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
    return capped(model.output.forward(outputFeatures(model, states)), model);
}

Tensor logitsOf(const Model& model, const Tensor& states) {
    const auto logits = model.output.forward(outputFeatures(model, states));
    requireFinite(logits);
    return capped(logits, model);
}

std::int64_t logitRowsPerChunk(const Model& model) {
    const auto outputs = model.output.weight.outputs();
    return logitsPerChunk(outputs, model.device().is_cpu()) / outputs;
}

Verdicts judge(const Model& model, const Tensor& states, const TokenIds& targets, const DenseStates& dense) {
    const auto chunk = logitRowsPerChunk(model);
    Verdicts verdicts;
    for (std::int64_t first = 0; first < states.size(0); first += chunk) {
        const auto predict = [&](const Model& predictor, const Tensor& all, TokenIds& best) {
            const auto logits = logitsOf(predictor, all.slice(0, first, first + chunk));
            append(best, bestOfEachRow(logits));
            return logits.log_softmax(1);
        };
        const auto own = predict(model, states, verdicts.best);
        append(verdicts.losses, toFloats(lossesOf(own, std::span(targets).subspan(first, own.size(0)))));
        append(verdicts.confidences, toFloats(lossesOf(own, std::span(verdicts.best).subspan(first)).neg_().exp_()));
        if (dense.model) {
            const auto theirs = predict(*dense.model, dense.states, verdicts.denseBest);
            // Rounding can take a divergence near zero below it.
            own.sub_(theirs);
            append(verdicts.divergences, toFloats(own.mul_(theirs.exp_()).sum(1).neg_().clamp_min_(0)));
        }
    }
    return verdicts;
}

Tensor crossEntropy(const Model& model, const Tensor& states, std::span<const TokenId> targets) {
    return lossesOf(logitsOf(model, states).log_softmax(1), targets);
}

} // namespace headscope
