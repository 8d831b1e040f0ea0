#pragma once

#include "engine/model/forcedbatch.h"

namespace headscope {

/// A teacher-forced pass, with its tape.
struct TracedBatch : ForcedBatch {
    /// The pass's own tape is ignored.
    TracedBatch(const std::vector<Item>& items, Pass pass);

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

    Tensor sum(const Tensor& rows) const;
    Tensor spread(const Tensor& perSentence) const { return perSentence.index_select(0, m_sentenceOfRow); }

private:
    std::int64_t m_count;
    Tensor m_sentenceOfRow;
};

} // namespace headscope
