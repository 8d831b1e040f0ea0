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

} // namespace

Tensor outputFeatures(const Model& model, const Tensor& states) {
    const auto& described = model.architecture.output;
    if (!model.hidden)
        return states * described.inputScale;
    return model.hiddenNorm.forward(activate(described.activation, model.hidden->forward(states)));
}

Tensor logitsOf(const Model& model, const Tensor& states) {
    auto logits = model.output.forward(outputFeatures(model, states));
    requireFinite(logits);
    if (const auto cap = model.architecture.output.softCap)
        return (logits / *cap).tanh() * *cap;
    return logits;
}

std::int64_t logitRowsPerChunk(const Model& model) {
    const auto outputs = model.output.weight.outputs();
    return logitsPerChunk(outputs, model.device().is_cpu()) / outputs;
}

Verdicts judge(const Model& model, const Tensor& states, const TokenIds& targets, const Tensor& denseStates) {
    const auto chunk = logitRowsPerChunk(model);
    Verdicts verdicts;
    for (std::int64_t first = 0; first < states.size(0); first += chunk) {
        const auto predict = [&](const Tensor& all, TokenIds& best) {
            const auto logits = logitsOf(model, all.slice(0, first, first + chunk));
            append(best, bestOfEachRow(logits));
            return logits.log_softmax(1);
        };
        const auto own = predict(states, verdicts.best);
        append(verdicts.losses, toFloats(lossesOf(own, std::span(targets).subspan(first, own.size(0)))));
        append(verdicts.confidences, toFloats(lossesOf(own, std::span(verdicts.best).subspan(first)).neg_().exp_()));
        if (denseStates.defined()) {
            const auto dense = predict(denseStates, verdicts.denseBest);
            // Rounding can take a divergence near zero below it.
            own.sub_(dense);
            append(verdicts.divergences, toFloats(own.mul_(dense.exp_()).sum(1).neg_().clamp_min_(0)));
        }
    }
    return verdicts;
}

Tensor crossEntropy(const Model& model, const Tensor& states, std::span<const TokenId> targets) {
    return lossesOf(logitsOf(model, states).log_softmax(1), targets);
}

} // namespace headscope
