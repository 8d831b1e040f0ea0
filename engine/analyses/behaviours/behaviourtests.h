#pragma once

#include "engine/analyses/behaviours/behaviours.h"

namespace headscope {

/// Induction, previous token, duplicate token and sink, from attention on a sequence that is read twice.
Steps testRepetition(BehaviourAnalysis& analysis, Context& context);

// These two take a causal language model, and so many passes.
Steps testCopying(BehaviourAnalysis& analysis, Context& context);
Steps testRetrieval(BehaviourAnalysis& analysis, Context& context);
inline constexpr int retrievalTrials = 12;

/// Up to `count` different ordinary tokens: 1000, 1379 and so on, around the vocabulary.
std::vector<std::int64_t> spreadTokens(const Workspace& workspace, int count);
/// What a text begins with. A language model gets its start token even if its tokenizer adds none.
std::vector<std::int64_t> openingTokens(const Workspace& workspace);

} // namespace headscope
