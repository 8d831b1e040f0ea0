#include "engine/analysis/gradients.h"
#include "engine/analysis/scorers.h"

namespace headscope {

ScoreSums sumImportance(const std::vector<TraceItem>& items, Pass pass) {
    pass.tracksGradients = true;
    const TracedBatch batch(items, pass);
    std::vector<const Attention*> attentions;
    std::vector<Tensor> headOutputs;
    for (const auto& branch : batch.tape) {
        if (branch.attention) {
            attentions.push_back(branch.attention);
            headOutputs.push_back(branch.hidden);
        }
    }
    const auto losses = crossEntropy(batch.model, batch.states, batch.targets);
    pass.cancellation.check();
    const auto gradients = gradientsOf(losses, losses.new_ones(losses.sizes()), headOutputs);

    ScoreSums sums;
    const auto examples = static_cast<double>(items.size());
    for (std::size_t index = 0; index < attentions.size(); ++index) {
        const auto& attention = *attentions[index];
        // A gate's gradient is the head's output times the gradient at that output.
        const auto perToken =
            (headOutputs[index].detach() * gradients[index]).unflatten(1, {attention.heads, -1}).sum(2);
        const auto perSentence = Sentences(batch.queriesOf(attention.id.kind), batch.model.device()).sum(perToken);
        sums.score.add(attention.id, perSentence.abs().sum(0), examples);
        sums.lossChangeGuess.add(attention.id, -perSentence.sum(0), static_cast<double>(batch.targets.size()));
    }
    return sums;
}

} // namespace headscope
