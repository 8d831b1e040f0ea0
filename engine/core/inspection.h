#pragma once

#include "engine/core/decoding.h"
#include "engine/core/headmask.h"

#include <optional>
#include <span>

namespace headscope {

struct InspectionRequest {
    std::string text;
    std::optional<std::string> pair;
    HeadMask mask;
    DecodingOptions decoding;
    /// Spells tokens as characters, where the vocabulary would spell their bytes.
    bool wantsReadableTokens = false;
    /// What patched heads take their output from.
    std::optional<std::string> corrupted;
    /// Records the original model's attention too.
    bool wantsAttentionBefore = false;
    /// The text has been through a chat template, so neither the prefix nor a special token is added.
    bool isBare = false;
};

/// One head's attention weights, a row per query. Copies share the weights.
struct AttentionMap {
    AttentionMap() = default;
    AttentionMap(int queries, int keys, std::vector<float> weights)
        : queries(queries), keys(keys), m_weights(std::make_shared<const std::vector<float>>(std::move(weights))) {}

    std::span<const float> weights() const { return m_weights ? *m_weights : std::span<const float>(); }
    std::span<const float> row(int query) const {
        return weights().subspan(static_cast<std::size_t>(query) * keys, keys);
    }
    float at(int query, int key) const { return row(query)[key]; }

    int queries = 0;
    int keys = 0;

private:
    std::shared_ptr<const std::vector<float>> m_weights;
};

/// Neighbouring tokens that spell one word.
struct Word {
    std::string text;
    int firstToken = 0;
    int tokens = 1;
    /// False for a special token and in the task prefix. A mask or an unknown token stands for text, so it is content.
    bool isContent = true;

    bool operator==(const Word&) const = default;
};

/// What one model read, and how each of its heads attended.
struct AttentionRecord {
    std::vector<std::string> sourceTokens;
    /// What the decoder read while it wrote its output: the start token and then each token but the last. Without an
    /// encoder, these are the source tokens.
    std::vector<std::string> targetTokens;
    /// Each token is in exactly one.
    std::vector<Word> sourceWords;
    std::vector<Word> targetWords;
    /// A translator's: what it produced at each of the target tokens, which is what cross-attention aligns with.
    std::vector<std::string> outputTokens;
    std::vector<Word> outputWords;
    /// A head that is off still attends; only its output is dropped.
    std::map<HeadId, AttentionMap> attention;

    bool isAligned(AttentionKind kind) const { return kind == AttentionKind::Cross && !outputTokens.empty(); }
    const std::vector<std::string>& queryTokens(AttentionKind kind) const {
        return kind == AttentionKind::Encoder ? sourceTokens : isAligned(kind) ? outputTokens : targetTokens;
    }
    const std::vector<std::string>& keyTokens(AttentionKind kind) const {
        return kind == AttentionKind::Decoder ? targetTokens : sourceTokens;
    }
    const std::vector<Word>& queryWords(AttentionKind kind) const {
        return kind == AttentionKind::Encoder ? sourceWords : isAligned(kind) ? outputWords : targetWords;
    }
    const std::vector<Word>& keyWords(AttentionKind kind) const {
        return kind == AttentionKind::Decoder ? targetWords : sourceWords;
    }
};

struct Prediction {
    /// A label's name, a translation, the next token, or the tokens for the masks.
    std::string text;
    /// A classifier's, by label; or a language model's, of `candidates`.
    std::vector<double> probabilities;
    /// The likeliest next tokens, or those for the first mask, best first.
    std::vector<std::string> candidates;
};

/// One sentence through the original and the masked model. The record that it extends is the masked model's.
struct Inspection : AttentionRecord {
    HeadMask mask;
    Prediction before;
    Prediction after;
    /// The original model's, where the request asked for it or no head is off.
    std::optional<AttentionRecord> original;
    /// How the tokenizer spells its mask, if it has one.
    std::string maskToken;
    std::vector<std::string> notes;
};

} // namespace headscope
