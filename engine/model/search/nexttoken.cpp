#include "engine/model/search/nexttoken.h"

#include "engine/core/hashing.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

namespace headscope {
namespace {

/// The likeliest first.
TokenIds candidatesOf(const std::vector<float>& logits, double temperature, int topK, double topP) {
    TokenIds tokens(logits.size());
    std::iota(tokens.begin(), tokens.end(), 0);
    const auto count = topK > 0 ? std::min<std::int64_t>(topK, std::ssize(tokens)) : std::ssize(tokens);
    std::ranges::partial_sort(tokens, tokens.begin() + count, std::greater(),
                              [&](TokenId token) { return logits[token]; });
    tokens.resize(count);
    std::vector<double> masses(tokens.size());
    std::transform_inclusive_scan(tokens.begin(), tokens.end(), masses.begin(), std::plus(), [&](TokenId token) {
        return std::exp((logits[token] - logits[tokens.front()]) / temperature);
    });
    tokens.resize(std::min(count, std::ranges::lower_bound(masses, topP * masses.back()) - masses.begin() + 1));
    return tokens;
}

} // namespace

TokenId pickNextToken(std::vector<float> logits, std::span<const TokenId> ids, std::int64_t newTokens,
                      const GenerationConfig& rules, const std::optional<Sampling>& sampling) {
    if (const auto penalty = static_cast<float>(rules.repetitionPenalty); penalty != 1)
        for (const auto token : std::set(ids.begin(), ids.end()))
            logits[token] = logits[token] < 0 ? logits[token] * penalty : logits[token] / penalty;
    for (const auto token : rules.bannedAfter(ids, newTokens))
        logits[token] = -INFINITY;
    const double temperature = sampling ? sampling->temperature.value_or(*rules.sampling.temperature) : 0;
    if (!(temperature > 0))
        return std::ranges::max_element(logits) - logits.begin();
    const auto candidates = candidatesOf(logits, temperature, sampling->topK < 0 ? rules.sampling.topK : sampling->topK,
                                         sampling->topP.value_or(*rules.sampling.topP));
    // With Gumbel's noise added, the largest is a draw from the softmax.
    return std::ranges::max(candidates, {}, [&, key = scrambled(scrambled(sampling->seed) + newTokens)](TokenId token) {
        return logits[token] / temperature - std::log(-std::log(uniformOf(key + token)));
    });
}

} // namespace headscope
