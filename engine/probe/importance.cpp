#include "engine/model/predictions.h"
#include "engine/probe/gradients.h"
#include "engine/probe/numberterms.h"
#include "engine/probe/scorers.h"
#include "engine/task/kinds/choices.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

namespace headscope {
namespace {

/// What each row's loss counts for in the cross-entropy over an item's choices.
Tensor weightsOfChoices(const TracedBatch& batch, const std::vector<Item>& items) {
    const auto losses = judge(batch.model, batch.predicting.detach(), batch.targets).losses;
    std::vector<float> weights;
    for (const auto& item : items) {
        const auto shares = logSoftmax(logLikelihoodsOf(item, std::span(losses).subspan(weights.size())));
        weights.insert(weights.end(), item.target.size(), static_cast<float>(-std::expm1(shares.front())));
        for (auto share = shares.begin(); const auto& other : item.others)
            weights.insert(weights.end(), other.target.size(), static_cast<float>(-std::exp(*++share)));
    }
    return sentTo(batch.model.device(), at::tensor(weights));
}

/// The gradient at the predicting states of the summed loss, or of the summed logit differences. It goes a chunk at a
/// time, so that no logits are kept.
Tensor targetGradient(const TracedBatch& batch, const std::vector<Item>& items, const Cancellation& cancellation) {
    if (batch.model.architecture.task->makesNumbers()) {
        const auto states = batch.predicting.detach().requires_grad_();
        const auto terms = numberTerms(batch, items, uncheckedLogitsOf(batch.model, states));
        return gradientsOf(terms, terms.new_ones(terms.sizes()), {states}).front();
    }
    std::vector<Tensor> gradients;
    std::span targets(batch.targets);
    for (auto& states : batch.predicting.detach().split(logitRowsPerChunk(batch.model))) {
        cancellation.check();
        const auto losses = crossEntropy(batch.model, states.requires_grad_(), targets.first(states.size(0)));
        gradients.push_back(gradientsOf(losses, losses.new_ones(losses.sizes()), {states}).front());
        targets = targets.subspan(states.size(0));
    }
    auto gradient = at::cat(gradients);
    if (items.front().relation == Relation::Choices && !items.front().others.empty())
        return gradient.mul_(weightsOfChoices(batch, items).unsqueeze(1));
    return batch.signs.empty() ? gradient : gradient * -indexTensor(batch.signs, batch.model.device()).unsqueeze(1);
}

/// `grouping` says what is summed before the magnitude is taken.
ScoreSums sumMagnitudes(const std::vector<Item>& items, Pass pass,
                        Sentences (TracedBatch::*grouping)(AttentionKind) const) {
    pass.tracksGradients = true;
    pass.tapesEveryToken = false;
    const TracedBatch batch(items, pass);
    const auto predictions =
        static_cast<double>(items.front().relation == Relation::Beside ? batch.targets.size() : items.size());
    const auto seed = targetGradient(batch, items, pass.cancellation);
    PendingSums magnitudes, signedSums;
    for (const auto& [attention, gradients] : batch.gateGradients(batch.predicting, seed)) {
        const auto groups = (batch.*grouping)(attention->id.kind);
        const auto grouped = groups.sum(gradients);
        magnitudes.add(*attention, grouped.abs().sum(0), static_cast<double>(groups.count()));
        // A score has no better or worse side.
        if (!batch.model.architecture.task->makesNumbers())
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
