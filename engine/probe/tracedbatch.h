#pragma once

#include "engine/model/forcedbatch.h"

namespace headscope {

class Sentences;

/// The gradient with respect to a gate on each of a layer's heads, token by token.
struct GateGradients {
    const Attention* attention = nullptr;
    /// [tokens, heads]
    Tensor values;
};

using BranchVisitor = std::function<void(const BranchTrace&)>;

/// Shows each branch of a teacher-forced pass in turn, and holds one layer's at a time. Without targets it leaves a
/// second stack out. Throws if the result is not finite.
void watchBranches(const TokenBatch& sources, const TokenBatch& targets, Pass pass, const BranchVisitor& see);

/// A teacher-forced pass that can be followed backwards.
class TracedBatch : public ForcedBatch {
public:
    /// The pass's own tape is ignored. Unless it tracks gradients, whose sums show the same, this throws if the result
    /// is not finite.
    TracedBatch(const std::vector<Item>& items, Pass pass);

    /// The branches of the stack whose self-attention is of that kind, the last first.
    void visitBackwards(AttentionKind stack, const BranchVisitor& see) const;
    /// Of the sum of `output` times `seed`, for each layer that has heads. The pass must have tracked gradients.
    std::vector<GateGradients> gateGradients(const Tensor& output, const Tensor& seed) const;
    /// The queries of the layers of that kind, grouped by item.
    Sentences byItem(AttentionKind kind) const;
    /// The same by token: what both sentences of a prompt contrast begin with counts once.
    Sentences byToken(AttentionKind kind) const;

    /// What the input stack made, what the last stack made, and the latter's row for each target.
    Tensor encoded;
    Tensor lastStates;
    Tensor predicting;
    /// Empty if the pass recomputes layers.
    Tape tape;

private:
    /// One layer, run again.
    struct Replay {
        Tensor input;
        Tensor output;
        Tape tape;
    };

    /// `source` stands for `encoded`.
    Replay replay(AttentionKind stack, int layer, const Tensor& source) const;
    std::vector<GateGradients> recomputedGateGradients(const Tensor& output, const Tensor& seed) const;
    /// Adds those of the tape's layers, and returns the gradients of `others`.
    std::vector<Tensor> addGateGradients(const Tape& branches, const Tensor& output, const Tensor& seed,
                                         std::vector<Tensor> others, std::vector<GateGradients>& layers) const;

    Pass m_pass;
    /// How many of the tape's branches are the input stack's.
    std::size_t m_inputBranches = 0;
    /// If the pass recomputes layers: by stack, the input of each layer but the first.
    std::map<AttentionKind, std::map<int, Tensor>> m_streams;
};

/// Sums the rows of a packed tensor by sentence, and spreads per-sentence values back over the rows.
class Sentences {
public:
    Sentences(const TokenBatch& batch, at::Device device);
    /// One row each.
    Sentences(std::int64_t count, at::Device device);
    /// Any groups of rows, numbered from 0.
    Sentences(const std::vector<std::int64_t>& sentenceOfRow, at::Device device);

    std::int64_t count() const { return m_count; }
    Tensor sum(const Tensor& rows) const;
    Tensor spread(const Tensor& perSentence) const { return perSentence.index_select(0, m_sentenceOfRow); }

private:
    std::int64_t m_count;
    Tensor m_sentenceOfRow;
};

} // namespace headscope
