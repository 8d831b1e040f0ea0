#pragma once

#include "engine/text/tokenizer.h"

namespace headscope {

/// What an example has the model read besides its first sentence: a wrong answer, an earlier turn of a conversation,
/// another passage, or an embedder's second text.
struct OtherSentence {
    /// Unset where the first sentence serves both, as it does for answers of single tokens.
    std::optional<Encoding> source;
    TokenIds target;
    /// The source's position that predicts each target.
    std::vector<std::int64_t> positions;
    /// In a contrast, the first target in which the answers differ. If one begins with all of the other, the last that
    /// both have.
    std::size_t firstDifference = 0;
};

/// What the other sentences are to the first.
enum class Relation { Beside, Contrast, Choices };

} // namespace headscope
