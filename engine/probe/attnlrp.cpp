#include "engine/probe/numberterms.h"
#include "engine/probe/scorers.h"

// AttnLRP is a head's output times its gradient under other backward rules; docs/methods.md states them.

namespace headscope {
namespace {

/// As logitsOf(), under the rules.
Tensor logitsUnder(const BackwardRules& rules, const Model& model, const Tensor& states) {
    const auto& described = model.architecture.output;
    const auto features =
        model.hidden
            ? rules.normalise(model.hiddenNorm, rules.activate(described.activation, model.hidden->forward(states)))
            : states * described.inputScale;
    auto logits = model.output.forward(features);
    requireFinite(logits);
    if (const auto cap = described.softCap)
        return rules.activate(Activation::Tanh, logits / *cap) * *cap;
    return logits;
}

/// Terms that add up to each item's last top logit, or to its logit difference.
Tensor explainedTerms(const TracedBatch& batch, const std::vector<Item>& items, const BackwardRules& rules) {
    if (batch.model.architecture.task->makesNumbers())
        return numberTerms(batch, items, logitsUnder(rules, batch.model, batch.predicting), true);
    const auto device = batch.model.device();
    if (!batch.signs.empty()) {
        const auto logProbabilities = logitsUnder(rules, batch.model, batch.predicting).log_softmax(1);
        return logProbabilities.gather(1, indexTensor(batch.targets, device).unsqueeze(1)).flatten() *
               indexTensor(batch.signs, device);
    }
    const auto logits =
        logitsUnder(rules, batch.model, batch.predicting.index_select(0, indexTensor(batch.ends, device) - 1));
    return logits.gather(1, logits.argmax(1, true)).flatten();
}

} // namespace

ScoreSums sumAttnLrp(const std::vector<Item>& items, Pass pass) {
    pass.tracksGradients = true;
    pass.tapesEveryToken = false;
    pass.rules = BackwardRules(BackwardRules::Kind::AttnLrp);
    const TracedBatch batch(items, pass);
    const auto terms = explainedTerms(batch, items, pass.rules);
    const auto predictions = static_cast<double>(items.size());
    PendingSums magnitudes, signedSums;
    // No item reads another's rows, so one backward pass serves them all.
    for (const auto& [attention, relevance] : batch.gateGradients(terms, terms.new_ones(terms.sizes()))) {
        const auto perItem = batch.byItem(attention->id.kind).sum(relevance);
        magnitudes.add(*attention, perItem.abs().sum(0), predictions);
        signedSums.add(*attention, perItem.sum(0), predictions);
    }
    return {magnitudes.read(), signedSums.read()};
}

} // namespace headscope
