#pragma once

#include "engine/text/tokenizer.h"

namespace headscope {

/// For each content token of `prefix` and `text`, the index of its word. `wordEnds` are ascending byte offsets in
/// `text`. A token that spans words goes to the one that has most of it, so a word may be left without any.
/// The time grows with the square of the length.
std::vector<int> alignWords(const Tokenizer& tokenizer, const std::string& prefix, const std::string& text,
                            const std::vector<std::size_t>& wordEnds);

/// The text's own tokens, without the frame and the prefix.
TokenIds contentOf(const Encoding& encoding);

} // namespace headscope
