#include "engine/analysis/gradients.h"
#include "engine/analysis/scorers.h"
#include "engine/model/predictions.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

/// The summed loss's gradient at the predicting states, a chunk at a time, so that no logits are kept.
Tensor lossGradient(const TracedBatch& batch, const Cancellation& cancellation) {
    std::vector<Tensor> gradients;
    std::span targets(batch.targets);
    for (auto& states : batch.predicting.detach().split(logitRowsPerChunk(batch.model))) {
        cancellation.check();
        const auto losses = crossEntropy(batch.model, states.requires_grad_(), targets.first(states.size(0)));
        gradients.push_back(gradientsOf(losses, losses.new_ones(losses.sizes()), {states}).front());
        targets = targets.subspan(states.size(0));
    }
    return at::cat(gradients);
}

} // namespace

ScoreSums sumImportance(const std::vector<Item>& items, Pass pass) {
    pass.tracksGradients = true;
    const TracedBatch batch(items, pass);
    std::vector<const Attention*> attentions;
    std::vector<Tensor> headOutputs;
    for (const auto& branch : batch.tape) {
        if (branch.hasHeads()) {
            attentions.push_back(branch.attention);
            headOutputs.push_back(branch.hidden);
        }
    }
    if (attentions.empty())
        return {};
    const auto gradients = gradientsOf(batch.predicting, lossGradient(batch, pass.cancellation), headOutputs);

    ScoreSums sums;
    const auto examples = static_cast<double>(items.size());
    for (std::size_t index = 0; index < attentions.size(); ++index) {
        const auto& attention = *attentions[index];
        // A gate's gradient is the head's output times the gradient at that output.
        const auto perToken =
            (headOutputs[index].detach() * gradients[index]).unflatten(1, {std::ssize(attention.heads), -1}).sum(2);
        const auto perSentence = Sentences(batch.queriesOf(attention.id.kind), batch.model.device()).sum(perToken);
        sums.score.add(attention, perSentence.abs().sum(0), examples);
        sums.lossChangeGuess.add(attention, -perSentence.sum(0), static_cast<double>(batch.targets.size()));
    }
    return sums;
}

} // namespace headscope
