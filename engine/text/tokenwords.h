#pragma once

#include "engine/core/inspection.h"
#include "engine/text/tokenizer.h"

namespace headscope {

/// Groups tokens into words as BERT's pre-tokenizer would cut their text: at spaces, around punctuation and around
/// each ideograph. A token is never cut, nor is a character whose bytes lie in several tokens.
/// `isContent` is as an Encoding's; special tokens within the text lose that mark here.
std::vector<Word> wordsOfTokens(const Tokenizer& tokenizer, const TokenIds& ids, const std::vector<bool>& isContent,
                                Side side);

} // namespace headscope
