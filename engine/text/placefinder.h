#pragma once

#include "engine/core/circuits/place.h"
#include "engine/core/inspection.h"
#include "engine/text/tokenizer.h"

namespace headscope {

/// Finds places in one prompt. The tokenizer must outlive it.
class PlaceFinder {
public:
    PlaceFinder(const Tokenizer& tokenizer, Prompt prompt, Side side = Side::Source)
        : m_tokenizer(&tokenizer), m_prompt(std::move(prompt)), m_side(side) {}

    /// In order, and of a word all its tokens. Empty if the prompt lacks the place. Whether it is spared plays no part.
    std::vector<std::int64_t> positionsOf(const Place& place);

private:
    /// As the tokenizer leaves them, which may be without capitals or accents.
    std::vector<std::string> wordsIn(const std::string& text) const;

    const Tokenizer* m_tokenizer;
    Prompt m_prompt;
    Side m_side;
    /// Found when first needed.
    std::vector<Word> m_words;
};

/// The encoding's own, or else all of its tokens.
Prompt promptOf(const Encoding& encoding);

} // namespace headscope
