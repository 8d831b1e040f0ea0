#pragma once

#include "engine/model/othersentence.h"
#include "engine/model/transformer.h"

namespace headscope {

/// A source, and what is to be predicted from it.
struct Item {
    const Encoding* source = nullptr;
    /// One label, or tokens. A classifier's may be missing.
    std::span<const TokenId> target;
    /// For a language model or a tagger: the source's position that predicts each target.
    std::span<const std::int64_t> positions;
    /// How many special tokens a translation begins with.
    std::int64_t targetOpening = 0;
    std::span<const OtherSentence> others;
    Relation relation = Relation::Beside;
    /// The true score, or that of each passage that is ranked.
    std::span<const float> scores;
    /// A causal model need not read past the last position.
    bool isCut = false;

    /// In a prompt contrast, what is set against `target`; otherwise null.
    const OtherSentence* wrong() const { return relation == Relation::Contrast ? &others.front() : nullptr; }
    /// Without its other sentences.
    Item alone() const { return {source, target, positions, targetOpening}; }
    /// The same, with only the first so many targets.
    Item upTo(std::size_t count) const {
        return {.source = source,
                .target = target.first(count),
                .positions = positions.empty() ? positions : positions.first(count),
                .targetOpening = targetOpening,
                .isCut = true};
    }
};

/// What the input stack reads: a sentence for each item, and after them the others that need their own.
TokenBatch sourcesOf(const Model& model, const std::vector<Item>& items);

/// Items packed for teacher forcing. It knows, for every task, which final states predict which targets.
struct ForcedBatch {
    ForcedBatch(const Model& model, const std::vector<Item>& items);

    /// The last stack's output, from what encode() returned for `sources`.
    Tensor finalStates(const Tensor& encoded, const Pass& pass, const StackOptions& options = {}) const;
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
    /// A model that pools has one for each sentence. A missing label stands as 0.
    TokenIds targets;
    /// For each target, its row of the last stack's tokens. Pooling may read all rows instead.
    std::vector<std::int64_t> rows;
    /// For each item, where its targets end.
    std::vector<std::int64_t> ends;
    /// Only for prompt contrasts: 1 for each target of a right answer, -1 for each of the wrong one after it.
    std::vector<std::int64_t> signs;
    /// For each sentence of the sources.
    std::vector<std::int64_t> itemOfSentence;

private:
    void addTargets(std::int64_t sentence, std::span<const TokenId> tokens, std::span<const std::int64_t> positions);

    /// Where it pools: each sentence's row, and the sentence of each target.
    std::vector<std::int64_t> m_pooledRows;
    std::vector<std::int64_t> m_sentenceOfTarget;
};

} // namespace headscope
