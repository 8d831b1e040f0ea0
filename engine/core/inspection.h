#pragma once

#include "engine/core/headmask.h"

namespace headscope {

/// One head's attention weights, a row per query.
struct AttentionMap {
    int queries = 0;
    int keys = 0;
    std::vector<float> weights;

    float at(int query, int key) const { return weights[static_cast<std::size_t>(query) * keys + key]; }
};

struct Prediction {
    /// A label's name, a translation, the next token, or the tokens for the masks.
    std::string text;
    /// A classifier's, by label; or a language model's, of `candidates`.
    std::vector<double> probabilities;
    /// The likeliest next tokens, or those for the first mask, best first.
    std::vector<std::string> candidates;
};

/// One sentence through the original and the masked model.
struct Inspection {
    HeadMask mask;
    Prediction before;
    Prediction after;
    std::vector<std::string> sourceTokens;
    /// What the decoder read: while it wrote `after`, the start token and then each token but the last. Without an
    /// encoder, these are the source tokens.
    std::vector<std::string> targetTokens;
    /// Of the masked model. A head that is off still attends; only its output is dropped.
    std::map<HeadId, AttentionMap> attention;
    std::vector<std::string> notes;

    const std::vector<std::string>& queryTokens(AttentionKind kind) const {
        return kind == AttentionKind::Encoder ? sourceTokens : targetTokens;
    }
    const std::vector<std::string>& keyTokens(AttentionKind kind) const {
        return kind == AttentionKind::Decoder ? targetTokens : sourceTokens;
    }
};

} // namespace headscope
