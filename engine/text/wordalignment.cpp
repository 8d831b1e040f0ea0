#include "engine/text/wordalignment.h"

#include "engine/text/bytes.h"

#include <algorithm>

namespace headscope {
namespace {

/// In the vocabulary's own characters, without the marks for a word's start or continuation.
std::ptrdiff_t lengthOf(const Tokenizer& tokenizer, TokenId id) {
    const auto spelling = tokenizer.vocabulary(Side::Source).piece(id);
    std::string_view piece = spelling;
    for (const std::string_view mark : {spaceMark, std::string_view("\u0120"), std::string_view("##")})
        if (piece.starts_with(mark))
            piece.remove_prefix(mark.size());
    return std::ranges::count_if(piece, [](char byte) { return !continuesCharacter(byte); });
}

/// How many of a text's tokens lie mostly within its beginning, which has the tokens `beginning`.
std::ptrdiff_t tokensWithin(const Tokenizer& tokenizer, const TokenIds& whole, const TokenIds& beginning) {
    auto [next, own] = std::ranges::mismatch(whole, beginning);
    // Where the cut is inside a token, the two are split differently from here on, and only lengths compare.
    std::ptrdiff_t left = 0;
    for (; own != beginning.end(); ++own)
        left += lengthOf(tokenizer, *own);
    for (; left > 0 && next != whole.end() && 2 * left >= lengthOf(tokenizer, *next); ++next)
        left -= lengthOf(tokenizer, *next);
    return next - whole.begin();
}

} // namespace

TokenIds contentOf(const Encoding& encoding) {
    TokenIds content;
    for (int position = 0; position < encoding.size(); ++position)
        if (encoding.isContent[position])
            content.push_back(encoding.ids[position]);
    return content;
}

// Normalisers and unknown tokens make a piece's spelling useless for finding it in the text. Tokenising the text up to
// each word's end asks nothing of the tokenizer but that it works from left to right between words.
std::vector<int> alignWords(const Tokenizer& tokenizer, const std::string& prefix, const std::string& text,
                            const std::vector<std::size_t>& wordEnds) {
    const EncodeOptions options{.prefix = prefix};
    const auto whole = contentOf(tokenizer.encode(text, options));
    std::vector<int> wordOfToken;
    for (int word = 0; word + 1 < std::ssize(wordEnds); ++word) {
        const auto beginning = contentOf(tokenizer.encode(text.substr(0, wordEnds[word]), options));
        wordOfToken.resize(std::max(std::ssize(wordOfToken), tokensWithin(tokenizer, whole, beginning)), word);
    }
    wordOfToken.resize(whole.size(), static_cast<int>(wordEnds.size()) - 1);
    return wordOfToken;
}

} // namespace headscope
