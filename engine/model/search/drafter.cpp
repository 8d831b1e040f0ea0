#include "engine/model/search/drafter.h"

#include <algorithm>
#include <ranges>

namespace headscope {
namespace {

using Tokens = std::span<const TokenId>;

constexpr std::size_t longestGuess = 32;

int matchLength(Tokens written, Tokens before) {
    const auto [inWritten, inDraft] =
        std::ranges::mismatch(written | std::views::reverse, before | std::views::reverse);
    // One that reaches back to the start could not be better.
    const auto length = inWritten - written.rbegin();
    return length == std::ssize(written) ? Drafter::longestMatch
                                         : std::min(static_cast<int>(length), Drafter::longestMatch);
}

std::size_t matchAfter(const Drafter::Guess& guess, std::size_t accepted) {
    return std::min<std::size_t>(guess.match + accepted, Drafter::longestMatch);
}

/// What follows the best match of the last written tokens; of equal ones, the nearest.
Drafter::Guess continuationOf(Tokens written, Tokens draft) {
    Drafter::Guess best;
    std::int64_t nearest = 0;
    // The draft's last token is only ever predicted, never read.
    for (std::int64_t next = 1; next + 1 < std::ssize(draft); ++next) {
        const int match = matchLength(written, draft.first(next));
        const auto distance = std::abs(next - std::ssize(written));
        if (match > best.match || (match > 0 && match == best.match && distance < nearest)) {
            best = {draft.first(draft.size() - 1).subspan(next), match};
            nearest = distance;
        }
    }
    return best;
}

} // namespace

Drafter::Guess Drafter::guess(Tokens written, Tokens draft, double overhead) const {
    auto guess = continuationOf(written, draft);
    double expectedTokens = 1;
    double chance = 1;
    std::size_t count = 0;
    for (; count < std::min(guess.tokens.size(), longestGuess); ++count) {
        const auto& tally = m_byMatch.at(matchAfter(guess, count));
        chance *= tally.accepted / tally.tested;
        if (chance * (1 + overhead + static_cast<double>(count)) <= expectedTokens)
            break;
        expectedTokens += chance;
    }
    guess.tokens = guess.tokens.first(count);
    return guess;
}

void Drafter::learn(const Guess& guess, std::size_t accepted) {
    for (std::size_t index = 0; index < std::min(guess.tokens.size(), accepted + 1); ++index) {
        auto& tally = m_byMatch.at(matchAfter(guess, index));
        tally.accepted += index < accepted ? 1 : 0;
        tally.tested += 1;
    }
}

} // namespace headscope
