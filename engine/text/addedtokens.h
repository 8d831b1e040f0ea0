#pragma once

#include "engine/text/tokenizerfiles.h"

#include <functional>

namespace headscope {

/// Tokens that are cut out of the text whole before it is split: special ones, and those that a user added.
class AddedTokens {
public:
    using Normaliser = std::function<std::u32string(std::u32string_view)>;
    using Splitter = std::function<void(std::u32string_view, TokenIds&)>;

    AddedTokens() = default;
    /// Also enters the files' added tokens into `vocabulary`. `specials` are the tokenizer's own.
    AddedTokens(const TokenizerFiles& files, std::vector<std::string> specials, Vocabulary& vocabulary,
                Normaliser normalise = {});

    /// Ids of the added tokens in `text`, and of what `split` makes of the normalised text between them.
    TokenIds encode(std::string_view text, const Splitter& split) const;
    bool isSpecial(TokenId id) const;

private:
    struct Token {
        std::u32string content;
        TokenId id = 0;
        bool isSpecial = false;
        bool matchesNormalisedText = false;
        bool stripsLeft = false;
        bool stripsRight = false;
    };

    void add(const Config& token, TokenId id, Vocabulary& vocabulary);
    void cut(std::u32string_view text, bool isNormalised, TokenIds& ids, const Splitter& between) const;

    std::vector<Token> m_tokens; ///< Longest first.
    Normaliser m_normalise;
};

} // namespace headscope
