#pragma once

#include "engine/model/transformer.h"

namespace headscope {

/// A source, and what is to be predicted from it.
struct Item {
    const Encoding* source = nullptr;
    /// One label, or tokens. A classifier's may be missing.
    std::span<const TokenId> target;
    /// For a language model: the source's position that predicts each target.
    std::span<const std::int64_t> positions;
    /// How many special tokens a translation begins with.
    std::int64_t targetOpening = 0;

    /// With only the first so many targets.
    Item upTo(std::size_t count) const {
        return {source, target.first(count), positions.empty() ? positions : positions.first(count), targetOpening};
    }
};

/// Items packed for teacher forcing. It knows, for every task, which final states predict which targets.
struct ForcedBatch {
    ForcedBatch(const Model& model, const std::vector<Item>& items);

    /// The last stack's output, from what encode() returned for `sources`.
    Tensor finalStates(const Tensor& encoded, const Pass& pass) const;
    /// A row for each target, from finalStates().
    Tensor predictingStates(const Tensor& finalStates, const Pass& pass) const;
    Tensor states(const Tensor& encoded, const Pass& pass) const {
        return predictingStates(finalStates(encoded, pass), pass);
    }
    /// What the layers of that kind take their queries from.
    const TokenBatch& queriesOf(AttentionKind kind) const {
        return kind == model.architecture.inputKind() ? sources : decoderInputs;
    }
    const TokenBatch& lastStackTokens() const { return model.architecture.hasBothStacks() ? decoderInputs : sources; }

    const Model& model;
    TokenBatch sources;
    /// Only with both stacks.
    TokenBatch decoderInputs;
    /// A missing label stands as 0.
    TokenIds targets;
    /// For each target, its row of the last stack's tokens. Mean pooling reads all rows instead.
    std::vector<std::int64_t> rows;
    /// For each item, where its targets end.
    std::vector<std::int64_t> ends;
};

} // namespace headscope
