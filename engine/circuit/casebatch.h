#pragma once

#include "engine/circuit/cases.h"
#include "engine/model/transformer.h"
#include "engine/task/stepbudget.h"

namespace headscope {

/// Cases packed for a pass. The model must outlive it.
struct CaseBatch {
    enum class Text : std::uint8_t { Clean, Corrupted };

    CaseBatch(const Model& model, std::span<const Case> cases, Text text = Text::Clean);

    /// What the layers of that kind take their queries from.
    const TokenBatch& queriesOf(AttentionKind kind) const {
        return kind == model.architecture.inputKind() ? sources : targets;
    }
    /// The last stack's kind of self-attention.
    AttentionKind outputKind() const {
        return model.architecture.decoder.layers > 0 ? AttentionKind::Decoder : AttentionKind::Encoder;
    }
    /// The last stack's output. With `from`, the pass resumes in the stack of that kind, and a second stack reads
    /// `encoded`.
    Tensor run(const Pass& pass, AttentionKind kind, const Stream& from = {}, const Tensor& encoded = {}) const;
    /// A row for each case, from the last stack's.
    Tensor atAnswers(const Tensor& rows) const { return rows.index_select(0, answerRows).to(at::kFloat); }
    /// Each case's right answer, or its wrong one. All must have it.
    Tensor answerIds(std::optional<TokenId> Case::*answer) const;
    /// Each case's right logit less its wrong one, from its final state. Differentiable.
    Tensor differences(const Tensor& answerStates) const;

    const Model& model;
    std::vector<Case> cases;
    TokenBatch sources;
    /// Only with both stacks.
    TokenBatch targets;
    Tensor answerRows;
};

/// Every branch of a pass.
struct Recording {
    Recording(const CaseBatch& batch, Pass pass);

    const BranchTrace& of(LayerId layer) const;
    const BranchTrace& feedForwardOf(LayerId layer) const;
    /// The stream that enters the block which holds that layer.
    Stream before(LayerId layer) const;
    /// Those of the stack that holds layers of that kind.
    std::span<const BranchTrace> branchesOf(AttentionKind kind) const;

    Tape tape;
    /// The input stack's output.
    Tensor encoded;
    Tensor differences;

private:
    AttentionKind m_inputKind;
    std::size_t m_inputBranches = 0;
};

/// As the budget's allows(), and on a CPU within modest memory.
bool allowsCircuitStep(const Cost& cost, const StepBudget& budget, const Model& model);
/// As many of the leading cases as one step can record twice, with so many more bytes for each token, and at least one.
/// Throws InputError if one does not fit in memory.
std::span<const Case> leadingBatch(std::span<const Case> cases, const StepBudget& budget, const Model& model,
                                   double bytesPerToken = 0);
/// Gives a typed prompt without answers the one that the model finds likeliest.
void chooseAnswer(Cases& cases, const Workspace& workspace, const Pass& pass);
/// Throws if one is not finite.
std::vector<float> finiteValues(const Tensor& values);

} // namespace headscope
