#pragma once

#include "engine/core/decoding.h"
#include "engine/hub/checkpoint.h"
#include "engine/text/vocabulary.h"

#include <span>

namespace headscope {

enum class EarlyStopping { Heuristic, WhenBeamIsFull, Never };

/// The checkpoint's rules for decoding. The beam size and the length limit are the user's.
struct GenerationConfig {
    TokenId start = 0;
    TokenIds ends;
    TokenIds forcedFirst;
    TokenIds forcedLast;
    std::vector<TokenIds> bannedSequences;
    int minNewTokens = 0;
    int noRepeatNgram = 0;
    bool renormalises = false;
    double lengthPenalty = 1;
    EarlyStopping earlyStopping = EarlyStopping::Heuristic;
    /// These are read only for a decoder that stands alone.
    double repetitionPenalty = 1;
    Sampling sampling;
    /// Settings that would change Transformers' output and are not applied, as "name = value".
    std::vector<std::string> ignored;
    /// Other ways in which translations can differ from those of generate().
    std::vector<std::string> notes;

    bool isEnd(TokenId token) const;
    /// Otherwise what is banned or forced follows from the number of tokens alone.
    bool readsWrittenTokens() const;
    /// In both, `written` begins with the start token or the prompt.
    TokenIds bannedAfter(std::span<const TokenId> written, std::int64_t newTokens) const;
    /// The only tokens allowed next; empty if any is.
    TokenIds forcedAfter(std::span<const TokenId> written, int maxNewTokens) const;
};

/// From generation_config.json, or from config.json where an older checkpoint has none.
GenerationConfig readGenerationConfig(const Checkpoint& checkpoint, TokenId vocabularySize);
/// The same for a decoder that stands alone. It has no start token, and may have no end.
GenerationConfig readContinuationConfig(const Checkpoint& checkpoint, TokenId vocabularySize);

} // namespace headscope
