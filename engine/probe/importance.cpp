#include "engine/model/predictions.h"
#include "engine/probe/gradients.h"
#include "engine/probe/scorers.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

/// The gradient at the predicting states of the summed loss, or of the summed logit differences. It goes a chunk at a
/// time, so that no logits are kept.
Tensor targetGradient(const TracedBatch& batch, const Cancellation& cancellation) {
    std::vector<Tensor> gradients;
    std::span targets(batch.targets);
    for (auto& states : batch.predicting.detach().split(logitRowsPerChunk(batch.model))) {
        cancellation.check();
        const auto losses = crossEntropy(batch.model, states.requires_grad_(), targets.first(states.size(0)));
        gradients.push_back(gradientsOf(losses, losses.new_ones(losses.sizes()), {states}).front());
        targets = targets.subspan(states.size(0));
    }
    auto gradient = at::cat(gradients);
    return batch.signs.empty() ? gradient : gradient * -indexTensor(batch.signs, batch.model.device()).unsqueeze(1);
}

/// `grouping` says what is summed before the magnitude is taken.
ScoreSums sumMagnitudes(const std::vector<Item>& items, Pass pass,
                        Sentences (TracedBatch::*grouping)(AttentionKind) const) {
    pass.tracksGradients = true;
    pass.tapesEveryToken = false;
    const TracedBatch batch(items, pass);
    const auto predictions = static_cast<double>(batch.signs.empty() ? batch.targets.size() : items.size());
    const auto seed = targetGradient(batch, pass.cancellation);
    PendingSums magnitudes, signedSums;
    for (const auto& [attention, gradients] : batch.gateGradients(batch.predicting, seed)) {
        const auto groups = (batch.*grouping)(attention->id.kind);
        const auto grouped = groups.sum(gradients);
        magnitudes.add(*attention, grouped.abs().sum(0), static_cast<double>(groups.count()));
        signedSums.add(*attention, -grouped.sum(0), predictions);
    }
    return {magnitudes.read(), signedSums.read()};
}

} // namespace

ScoreSums sumImportance(const std::vector<Item>& items, Pass pass) {
    return sumMagnitudes(items, std::move(pass), &TracedBatch::byItem);
}

ScoreSums sumTokenImportance(const std::vector<Item>& items, Pass pass) {
    return sumMagnitudes(items, std::move(pass), &TracedBatch::byToken);
}

} // namespace headscope
