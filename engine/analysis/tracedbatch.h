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

/// A teacher-forced pass, with its tape.
struct TracedBatch : ForcedBatch {
    /// The pass's own tape is ignored.
    TracedBatch(const std::vector<Item>& items, Pass pass);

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
    Tape tape;
    /// How many of the tape's branches are the input stack's.
    std::size_t inputBranches = 0;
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
