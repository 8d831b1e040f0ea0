#pragma once

#include "engine/text/stages.h"
#include "engine/text/trie.h"
#include "engine/text/unicode.h"
#include "engine/text/vocabulary.h"

namespace headscope {

/// A token that is cut out of the text whole before the rest is split: a special one, or one that a user added.
struct AddedToken {
    /// From plain text, or from an object with options.
    static AddedToken read(const Config& token, bool isSpecial);

    std::string content;
    TokenId id = 0;
    bool isSpecial = true;
    bool matchesNormalisedText = false;
    bool stripsLeft = false;
    bool stripsRight = false;
    bool isSingleWord = false;

    bool operator==(const AddedToken&) const = default;
};

/// Finds added tokens from the left, the longest first.
class AddedTokenFinder {
public:
    /// An added token, or else the text between two.
    struct Stretch {
        std::optional<TokenId> id;
        std::string_view text;
    };

    explicit AddedTokenFinder(std::vector<AddedToken> tokens = {}, CharacterTest isStripped = isWhiteSpace);

    std::vector<Stretch> cut(std::string_view text) const;

private:
    std::vector<AddedToken> m_tokens;
    CharacterTest m_isStripped;
    Trie m_trie; ///< Of places in m_tokens.
};

} // namespace headscope
