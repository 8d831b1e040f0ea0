#pragma once

#include "engine/model/search/generationconfig.h"

namespace headscope {

/// Picks what follows `ids`, the last `newTokens` of which the model wrote, as Transformers' generate() would.
/// A draw is keyed by the seed, the step and the token, so two models part only where their probabilities do.
TokenId pickNextToken(std::vector<float> logits, std::span<const TokenId> ids, std::int64_t newTokens,
                      const GenerationConfig& rules, const std::optional<Sampling>& sampling);

} // namespace headscope
