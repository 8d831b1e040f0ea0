#pragma once

#include "engine/text/tokenizer.h"

namespace headscope {

/// What a prompt contrast sets against its right answer.
struct WrongAnswer {
    /// Unset where the right answer's input serves both, as it does for single tokens.
    std::optional<Encoding> source;
    TokenIds target;
    /// The source's position that predicts each target.
    std::vector<std::int64_t> positions;
    /// The first target in which the answers differ. If one begins with all of the other, the last that both have.
    std::size_t firstDifference = 0;
};

} // namespace headscope
