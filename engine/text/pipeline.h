#pragma once

#include "engine/text/addedtokens.h"
#include "engine/text/splitters.h"

#include <unordered_set>

namespace headscope {

/// Everything but the splitter and the frame.
struct Stages {
    /// From an object laid out as tokenizer.json.
    static Stages read(const Config& description);

    Normaliser normalise = std::identity();
    PreTokenizer preTokenize = std::identity();
    Decoder decode = std::identity();
    /// What an added token strips.
    CharacterTest isSpace = isWhiteSpace;
    /// What an id without a piece decodes to.
    std::string sparePiece;
    bool spellsBytes = false;
};

/// From text to ids and back: added tokens are cut out, and the rest is normalised, cut into words and split.
class Pipeline {
public:
    Pipeline(Stages stages, Splitter splitter, const std::vector<AddedToken>& added);

    /// Without a frame.
    TokenIds encode(std::string_view text) const;
    /// Leaves out special tokens.
    std::string decode(const TokenIds& ids) const;
    /// Empty for an id without one.
    std::string piece(TokenId id) const;
    /// What the piece stands for, which may be part of a character.
    std::string bytesOf(TokenId id) const;

    /// With the added tokens.
    const Vocabulary& vocabulary() const { return m_vocabulary; }
    bool isBpe() const { return m_splitter.isBpe; }

private:
    Stages m_stages;
    Splitter m_splitter;
    Vocabulary m_vocabulary;
    AddedTokenFinder m_inRawText;
    AddedTokenFinder m_inNormalisedText;
    std::unordered_set<TokenId> m_specialIds;
    /// An added token that the normaliser changes comes back changed, and is then no longer special.
    std::unordered_map<TokenId, std::string> m_changedTokens;
};

} // namespace headscope
