#pragma once

#include "engine/io/config.h"
#include "engine/text/unicode.h"

#include <functional>

namespace headscope {

struct Match {
    std::size_t start = 0;
    std::size_t end = 0;
};

/// The matches in a valid UTF-8 text, in order, not empty and not overlapping.
using Pattern = std::function<std::vector<Match>(std::string_view)>;

/// From {"String": ...} or {"Regex": ...}.
Pattern readPattern(const Config& pattern);
/// In the syntax of Oniguruma, for which tokenizer.json is written. `origin` takes the blame for a bad expression.
Pattern regexPattern(std::string_view expression, const Config& origin = {});
Pattern literalPattern(std::string literal);
/// Each character that passes is a match of its own.
Pattern characterPattern(CharacterTest test);

std::string replaceMatches(std::string_view text, const Pattern& pattern, std::string_view replacement);

} // namespace headscope
