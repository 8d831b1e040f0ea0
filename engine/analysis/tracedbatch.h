#pragma once

#include "engine/model/transformer.h"

namespace headscope {

/// A source, and the label or the target tokens to predict from it.
struct TraceItem {
    const Encoding* source = nullptr;
    std::span<const TokenId> target;
};

/// A teacher-forced pass, with its tape.
struct TracedBatch {
    /// The pass's own tape is ignored.
    TracedBatch(const std::vector<TraceItem>& items, Pass pass);

    const Model& model;
    TokenBatch sources;
    TokenBatch decoderInputs;
    std::vector<bool> sourceIsContent;
    /// One for each row of `states`.
    TokenIds targets;
    Tensor encoded;
    Tensor states;
    Tape tape;
    /// How many of the tape's branches are the encoder's.
    std::size_t encoderBranches = 0;

    const TokenBatch& queriesOf(AttentionKind kind) const {
        return kind == AttentionKind::Encoder ? sources : decoderInputs;
    }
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
