#pragma once

#include "engine/text/vocabulary.h"

#include <array>
#include <span>

namespace headscope {

/// Guesses how a translation goes on from another model's translation of the same sentence, and learns how often such
/// guesses hold. Guesses decide how much a step checks, never what it writes.
class Drafter {
public:
    struct Guess {
        std::span<const TokenId> tokens;
        /// How many of the last written tokens led up to them in the draft, up to `longestMatch`.
        int match = 0;
    };

    static constexpr int longestMatch = 4;

    /// As many tokens as make a token cheapest, where a step costs a sentence `overhead` tokens' worth beside its own.
    /// `written` and `draft` both begin with the start token.
    Guess guess(std::span<const TokenId> written, std::span<const TokenId> draft, double overhead) const;
    /// The first `accepted` of its tokens were right.
    void learn(const Guess& guess, std::size_t accepted);

private:
    struct Tally {
        /// These start as if nine guesses in ten had held.
        double accepted = 9;
        double tested = 10;
    };

    std::array<Tally, longestMatch + 1> m_byMatch;
};

} // namespace headscope
