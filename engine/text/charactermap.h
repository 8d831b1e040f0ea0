#pragma once

#include "engine/io/config.h"

#include <cstdint>

namespace headscope {

/// SentencePiece's compiled normalisation rules: a double-array trie whose leaves point at replacements.
class CharacterMap {
public:
    /// Checks every link, so that no look-up can stray. Empty bytes change nothing.
    CharacterMap(std::string_view bytes, const std::string& origin);
    /// From a "Precompiled" stage of tokenizer.json.
    static CharacterMap fromStage(const Config& stage);

    /// As the tokenizers library applies the rules, which is not as SentencePiece does.
    std::string operator()(std::string_view text) const;

private:
    bool isSound() const;
    bool hasShortRules() const;
    std::optional<std::string_view> replacementOfShortestPrefix(std::string_view text) const;

    std::vector<std::uint32_t> m_units;
    std::string m_replacements; ///< Each ends in a zero byte.
};

} // namespace headscope
