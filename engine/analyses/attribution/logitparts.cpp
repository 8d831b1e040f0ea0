#include "engine/analyses/attribution/logitparts.h"

#include "engine/circuit/headwise.h"
#include "engine/model/block.h"
#include "engine/model/predictions.h"
#include "engine/probe/gradients.h"
#include "engine/probe/tracedbatch.h"

#include <ranges>

namespace headscope {
namespace {

/// The last stack's branches, with only the answers' rows.
Tape branchesAtAnswers(const CaseBatch& batch, const Pass& pass) {
    Tape branches;
    bool isInLastStack = !batch.model.architecture.hasBothStacks();
    watchBranches(batch.sources, batch.targets, pass, [&](const BranchTrace& branch) {
        isInLastStack = isInLastStack || (branch.attention && branch.attention->id.kind == AttentionKind::Decoder);
        if (isInLastStack)
            branches.push_back({.attention = branch.attention,
                                .feedForward = branch.feedForward,
                                .residual = batch.atAnswers(branch.residual),
                                .hidden = batch.atAnswers(branch.hidden),
                                .output = batch.atAnswers(branch.output)});
    });
    return branches;
}

/// `direction` times the transposed weights. Autograd does it without a copy of them.
Tensor pulledThrough(const Matrix& weights, const Tensor& direction) {
    const auto input = direction.new_zeros({direction.size(0), weights.inputs()}).requires_grad_();
    return gradientsOf(weights.multiply(input, {}, {}), direction, {input}).front();
}

/// Walks from the logits back to the embedding, with the direction in which each state moves the answers apart. With
/// every norm's scale and the output layer's gain frozen, all steps are linear, so the parts add up.
class Walk {
public:
    Walk(const CaseBatch& batch, const Pass& pass) : m_batch(batch), m_model(batch.model), m_pass(pass) {}

    LogitParts partsOf(const Tape& branches, Tensor& meanUnembedding) {
        const auto& finalNorm = m_model.stackOf(branches.front().attention->id.kind).finalNorm;
        const auto& last = branches.back();
        const auto stream = normaliseSum(last.residual + last.output, last.feedForward->norm, m_pass);
        auto direction = throughNorm(finalNorm, stream, throughOutput(finalNorm.forward(stream), meanUnembedding));
        for (const auto& branch : branches | std::views::reverse) {
            if (m_model.architecture.normPlacement == NormPlacement::AfterResidual)
                direction = throughNorm(branch.attention ? branch.attention->norm : branch.feedForward->norm,
                                        branch.residual + branch.output, direction);
            branch.attention ? addHeads(branch, direction) : add("feed_forwards", direction, branch.output);
        }
        add("embedding", direction, branches.front().residual);
        return m_sums;
    }

private:
    /// An undefined bias adds nothing.
    void add(const char* name, const Tensor& direction, const Tensor& part) {
        if (part.defined())
            m_sums.rest[name] += finiteValues((direction * part.to(at::kFloat)).sum()).front();
    }

    Tensor throughNorm(const Norm& norm, const Tensor& input, const Tensor& direction) {
        if (!norm.weight.defined())
            return direction;
        add("norm_biases", direction, norm.bias);
        return centredFor(norm, direction * norm.weight.to(at::kFloat)) / scaleIn(norm, input);
    }

    /// The right answers' unembedding less the wrong ones', with the same of their biases.
    std::pair<Tensor, Tensor> answerDirection(Tensor& mean) const {
        const auto& output = m_model.output;
        const auto rowsOf = [&](std::optional<TokenId> Case::*answer) {
            const auto ids = m_batch.answerIds(answer);
            return std::pair(output.weight.columns(ids),
                             output.bias.defined() ? output.bias.index_select(0, ids).to(at::kFloat) : Tensor());
        };
        const auto [right, rightBias] = rowsOf(&Case::right);
        if (m_batch.cases.front().wrong) {
            const auto [wrong, wrongBias] = rowsOf(&Case::wrong);
            return {right - wrong, rightBias.defined() ? rightBias - wrongBias : Tensor()};
        }
        if (!mean.defined())
            mean = pulledThrough(output.weight, right.new_ones({1, output.weight.outputs()})) / output.weight.outputs();
        return {right - mean, rightBias.defined() ? rightBias - output.bias.to(at::kFloat).mean() : Tensor()};
    }

    Tensor throughOutput(const Tensor& states, Tensor& meanUnembedding) {
        const auto [answer, bias] = answerDirection(meanUnembedding);
        add("logit_difference", answer, outputFeatures(m_model, states));
        for (const auto* name : {"logit_difference", "output_biases"})
            add(name, answer.new_ones({1}), bias);
        if (!m_model.hidden)
            return answer * m_model.architecture.output.inputScale;
        const auto before = m_model.hidden->forward(states);
        const auto after = activate(m_model.architecture.output.activation, before.clone());
        const auto direction =
            throughNorm(m_model.hiddenNorm, after, answer) * (after / before).masked_fill(before == 0, 0);
        add("output_biases", direction, m_model.hidden->bias);
        return pulledThrough(m_model.hidden->weight, direction);
    }

    void addHeads(const BranchTrace& branch, const Tensor& direction) {
        const auto& attention = *branch.attention;
        const auto own = throughNorm(attention.outputNorm, attention.output.forward(branch.hidden), direction);
        add("output_biases", own, attention.output.bias);
        if (!branch.hasHeads())
            return;
        const auto parts = branch.hidden * pulledThrough(attention.output.weight, own);
        for (std::size_t index = 0;
             const float sum : finiteValues(parts.unflatten(1, {std::ssize(attention.heads), -1}).sum(2).sum(0)))
            m_sums.heads.set(attention.heads[index++], sum);
    }

    const CaseBatch& m_batch;
    const Model& m_model;
    const Pass& m_pass;
    LogitParts m_sums;
};

} // namespace

LogitParts attribute(const CaseBatch& batch, const Pass& pass, Tensor& meanUnembedding) {
    return Walk(batch, pass).partsOf(branchesAtAnswers(batch, pass), meanUnembedding);
}

} // namespace headscope
