#include "engine/model/pooling.h"
#include "engine/model/predictions.h"
#include "engine/probe/gradients.h"
#include "engine/probe/scorers.h"

#include <ATen/ops/cat.h>

// Layer-wise relevance propagation by the rules of Voita et al.'s 2019 code; docs/methods.md states them.
// A relevance has the shape of the activation that it explains. Norms and activations pass it on unchanged.

namespace headscope {
namespace {

/// Relevance per unit of an operation's output. The guard keeps outputs near zero from dominating.
Tensor perUnit(const Tensor& relevance, const Tensor& output) {
    const auto guard = output.abs().mean(1, true) * 0.01 + 1e-30;
    return relevance / (output + guard.where(output >= 0, -guard));
}

/// [sentences, 1]
Tensor totals(const Tensor& relevance, const Sentences& sentences) {
    return sentences.sum(relevance.sum(1, true));
}

Tensor quotientOrZero(const Tensor& numerator, const Tensor& denominator) {
    return (numerator / denominator).masked_fill_(denominator <= 0, 0);
}

Tensor rescaled(const Tensor& relevance, const Tensor& wantedTotals, const Sentences& sentences) {
    return quotientOrZero(relevance, sentences.spread(totals(relevance, sentences))) * sentences.spread(wantedTotals);
}

Tensor throughLinear(const Tensor& relevance, const Linear& linear, const Tensor& input, const Sentences& sentences) {
    const auto positive = linear.weight.dense().clamp_min(0);
    const auto shares = (input * perUnit(relevance, input.mm(positive)).mm(positive.t())).abs_();
    return rescaled(shares, totals(relevance, sentences), sentences);
}

/// One backward sweep, in which every sentence of the batch carries its own unit of relevance.
class RelevanceSweep {
public:
    /// `wrongTokens` is empty, or has for each prompt contrast what is set against its last target.
    RelevanceSweep(const TracedBatch& batch, Pass pass, TokenIds wrongTokens)
        : m_batch(batch), m_model(batch.model), m_pass(std::move(pass)), m_wrongTokens(std::move(wrongTokens)),
          m_sources(batch.sources, m_model.device()), m_oneRowEach(std::ssize(batch.sources.spans), m_model.device()),
          m_sourceRelevance(batch.encoded.new_zeros(batch.encoded.sizes())) {}

    HeadSums run() {
        auto relevance = atLastStates();
        if (m_model.architecture.hasBothStacks()) {
            descend(AttentionKind::Decoder, relevance, {m_batch.decoderInputs, m_model.device()});
            relevance = m_sourceRelevance;
        }
        descend(m_model.architecture.inputKind(), relevance, m_sources);
        return m_sums.read();
    }

private:
    Tensor atLastStates() const {
        std::vector<std::int64_t> explained, rows;
        for (const auto end : m_batch.ends) {
            explained.push_back(end - 1);
            rows.push_back(m_batch.rows[end - 1]);
        }
        const auto states = m_batch.predicting.index_select(0, indexTensor(explained, m_model.device()));
        auto relevance = seed(states);
        if (m_model.hidden)
            relevance = throughLinear(relevance, *m_model.hidden, states, m_oneRowEach);
        const auto& all = m_batch.lastStates;
        const auto& output = m_model.architecture.output;
        if (!poolsAllTokens(output))
            return all.new_zeros(all.sizes()).index_put_({indexTensor(rows, m_model.device())}, relevance);
        const auto tokens = all.detach().requires_grad_();
        const auto slopes =
            gradientsOf(pool(output, tokens, m_batch.sources, rows), perUnit(relevance, states), {tokens});
        const auto shares = (all * slopes.front()).abs_();
        return rescaled(shares, totals(relevance, m_oneRowEach), m_sources);
    }

    /// Those of the top logit. A difference of two logits is a linear unit too, with the difference of their weights.
    Tensor explainedWeights(const Tensor& states) const {
        const auto& weight = m_model.output.weight;
        if (m_wrongTokens.empty())
            return weight.columns(logitsOf(m_model, states).argmax(1));
        TokenIds rightTokens;
        rightTokens.reserve(m_batch.ends.size());
        for (const auto end : m_batch.ends)
            rightTokens.push_back(m_batch.targets[end - 1]);
        return weight.columns(indexTensor(rightTokens, m_model.device())) -
               weight.columns(indexTensor(m_wrongTokens, m_model.device()));
    }

    /// The linear rule for one output alone, whose denominator the rescaling cancels.
    Tensor seed(const Tensor& states) const {
        // Both signs of an embedding's features count alike.
        const auto weights = m_model.architecture.task->embeds
                                 ? logitsOf(m_model, states).mm(m_model.output.weight.dense().t())
                                 : explainedWeights(states).clamp_min(0);
        const auto shares = (outputFeatures(m_model, states) * weights).abs();
        return quotientOrZero(shares, shares.sum(1, true));
    }

    void descend(AttentionKind stack, Tensor relevance, const Sentences& sentences) {
        m_batch.visitBackwards(stack, [&](const BranchTrace& branch) {
            m_pass.cancellation.check();
            relevance = throughBranch(branch, relevance, sentences);
            if (branch.attention && m_besideAttention.defined())
                relevance = relevance + std::exchange(m_besideAttention, {});
        });
    }

    /// What stands in for a head that is off is a constant, and like a bias it takes no relevance.
    static Tensor liveHidden(const BranchTrace& branch) {
        return branch.gates.defined() ? branch.hidden * (branch.gates != 0) : branch.hidden;
    }

    Tensor throughBranch(const BranchTrace& branch, const Tensor& relevance, const Sentences& sentences) {
        const auto unit = perUnit(relevance, branch.residual + branch.output);
        const auto residual = (branch.residual * unit).abs_();
        const auto& projection = branch.attention ? branch.attention->output : branch.feedForward->output;
        auto hidden = throughLinear((branch.output * unit).abs_(), projection, liveHidden(branch), sentences);
        // Where no head is live the hidden relevance is zero, and this hands everything to the residual.
        const auto scale = sentences.spread(
            quotientOrZero(totals(relevance, sentences), totals(residual, sentences) + totals(hidden, sentences)));
        hidden = hidden * scale;
        if (!branch.attention) {
            auto read = throughLinear(hidden, branch.feedForward->input, branch.input, sentences);
            if (!m_model.architecture.hasParallelBranches)
                return residual * scale + read;
            m_besideAttention = std::move(read);
            return residual * scale;
        }
        if (!branch.hasHeads())
            return residual * scale;
        recordHeads(*branch.attention, hidden, sentences);
        return residual * scale + throughAttention(branch, hidden, sentences);
    }

    void recordHeads(const Attention& attention, const Tensor& hidden, const Sentences& sentences) {
        const auto perHead = sentences.sum(hidden.unflatten(1, {std::ssize(attention.heads), -1}).sum(2));
        const auto total = perHead.sum(1, true);
        m_sums.add(attention, quotientOrZero(perHead, total).sum(0), (total > 0).sum());
    }

    Tensor throughAttention(const BranchTrace& branch, const Tensor& relevance, const Sentences& sentences) {
        const auto& attention = *branch.attention;
        auto projected = branch.projected;
        std::vector<Tensor> inputs;
        for (auto* input : {&projected.query, &projected.key, &projected.value})
            inputs.push_back(*input = input->detach().requires_grad_());
        const auto output = attend(projected, *branch.plan);
        auto shares = gradientsOf(output, perUnit(relevance, output.detach()), inputs);
        for (std::size_t index = 0; index < shares.size(); ++index)
            shares[index] = (inputs[index].detach() * shares[index]).abs_();

        const auto incoming = totals(relevance, sentences);
        if (attention.id.kind != AttentionKind::Cross)
            return throughLinear(rescaled(at::cat(shares, 1), incoming, sentences), attention.input, branch.input,
                                 sentences);
        const auto keyValue = at::cat({shares[1], shares[2]}, 1);
        const auto scale = quotientOrZero(incoming, totals(shares[0], sentences) + totals(keyValue, m_sources));
        m_sourceRelevance +=
            throughLinear(keyValue * m_sources.spread(scale), attention.source, m_batch.encoded, m_sources);
        return throughLinear(shares[0] * sentences.spread(scale), attention.input, branch.input, sentences);
    }

    const TracedBatch& m_batch;
    const Model& m_model;
    Pass m_pass;
    TokenIds m_wrongTokens;
    Sentences m_sources;
    Sentences m_oneRowEach;
    /// At the encoder's output.
    Tensor m_sourceRelevance;
    /// What a feed-forward hands to the stream from before its block's attention.
    Tensor m_besideAttention;
    PendingSums m_sums;
};

} // namespace

ScoreSums sumRelevance(const std::vector<Item>& items, Pass pass) {
    auto explained = items;
    TokenIds wrongTokens;
    for (auto& item : explained) {
        if (const auto* wrong = item.wrong()) {
            wrongTokens.push_back(wrong->target[wrong->firstDifference]);
            item = item.upTo(wrong->firstDifference + 1);
        } else {
            item.others = {};
        }
    }
    const TracedBatch batch(explained, pass);
    return {RelevanceSweep(batch, std::move(pass), std::move(wrongTokens)).run()};
}

} // namespace headscope
