#include "engine/text/charactermap.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/text/bytes.h"

#include <algorithm>
#include <cstring>
#include <openssl/evp.h>
#include <utf8proc.h>

namespace headscope {
namespace {

// A unit is a leaf with a value, or a node with the byte that leads to it and the offset of its children.
constexpr std::uint32_t leafBit = 1U << 31, hasLeafBit = 1U << 8, labelBits = leafBit | 0xFF;

std::size_t childrenOf(std::size_t node, std::uint32_t unit) {
    return node ^ ((unit >> 10) << ((unit & 1U << 9) >> 6));
}

std::string_view graphemeAt(std::string_view text, std::size_t start) {
    utf8proc_int32_t state = 0;
    auto last = characterAt(text, start);
    auto end = start + last.size();
    for (; end < text.size(); end += last.size()) {
        const auto before = static_cast<utf8proc_int32_t>(codePointOf(last));
        last = characterAt(text, end);
        if (utf8proc_grapheme_break_stateful(before, static_cast<utf8proc_int32_t>(codePointOf(last)), &state))
            break;
    }
    return text.substr(start, end - start);
}

} // namespace

CharacterMap::CharacterMap(std::string_view bytes, const std::string& origin) {
    if (bytes.empty())
        return;
    std::uint32_t trieBytes = 0;
    if (bytes.size() > sizeof trieBytes) {
        std::memcpy(&trieBytes, bytes.data(), sizeof trieBytes);
        bytes.remove_prefix(sizeof trieBytes);
    }
    if (trieBytes > 0 && trieBytes < bytes.size() && trieBytes % sizeof(std::uint32_t) == 0) {
        m_units.resize(trieBytes / sizeof(std::uint32_t));
        std::memcpy(m_units.data(), bytes.data(), trieBytes);
        m_replacements = bytes.substr(trieBytes);
    }
    if (!isSound() || !hasShortRules())
        throw InputError("The character map in ", origin, " is damaged. Copy or download the file again.");
}

CharacterMap CharacterMap::fromStage(const Config& stage) {
    const auto value = stage["precompiled_charsmap"];
    const auto text = value.text("");
    std::string bytes(text.size(), '\0');
    const int size =
        EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                        reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
    const auto padding = static_cast<int>(text.size() - (text.find_last_not_of('=') + 1));
    if (size < padding)
        value.reject("is damaged. Copy or download the file again");
    bytes.resize(size - padding);
    return {bytes, "tokenizer.json"};
}

bool CharacterMap::isSound() const {
    constexpr std::size_t longestReplacement = 64;
    if (m_units.empty() || (m_units.front() & leafBit) || !m_replacements.ends_with('\0') ||
        !isValidUtf8(m_replacements) ||
        std::ranges::any_of(split(m_replacements, '\0'), [](auto& text) { return text.size() > longestReplacement; }))
        return false;
    for (std::size_t node = 0; node < m_units.size(); ++node) {
        const auto unit = m_units[node];
        if (unit & leafBit)
            continue;
        const auto children = childrenOf(node, unit);
        if ((children | 0xFF) >= m_units.size())
            return false;
        const auto value = m_units[children] & ~leafBit;
        if ((unit & hasLeafBit) && (value >= m_replacements.size() || continuesCharacter(m_replacements[value])))
            return false;
    }
    return true;
}

/// SentencePiece has room for 32 matches at one place, and a loop in the trie would give it more.
bool CharacterMap::hasShortRules() const {
    constexpr int longestRule = 32;
    std::vector<char> reached(m_units.size());
    reached[childrenOf(0, m_units.front())] = 1;
    for (int length = 0; length <= longestRule; ++length) {
        std::vector<char> next(m_units.size());
        for (std::size_t node = 0; node < m_units.size(); ++node) {
            const auto parent = node ^ (m_units[node] & labelBits);
            if (parent < reached.size() && reached[parent] != 0)
                next[childrenOf(node, m_units[node])] = 1;
        }
        if (std::ranges::count(next, 1) == 0)
            return true;
        reached = std::move(next);
    }
    return false;
}

std::optional<std::string_view> CharacterMap::replacementOfShortestPrefix(std::string_view text) const {
    auto children = childrenOf(0, m_units.front());
    for (const unsigned char byte : text) {
        const auto node = children ^ byte;
        const auto unit = m_units[node];
        if (byte == 0 || (unit & labelBits) != byte)
            break;
        children = childrenOf(node, unit);
        if (unit & hasLeafBit)
            return &m_replacements[m_units[children] & ~leafBit];
    }
    return std::nullopt;
}

std::string CharacterMap::operator()(std::string_view text) const {
    if (m_units.empty())
        return std::string(text);
    constexpr std::size_t longestWholeGrapheme = 5;
    std::string result;
    for (std::size_t start = 0; start < text.size();) {
        const auto grapheme = graphemeAt(text, start);
        start += grapheme.size();
        // A rule for the start of a short grapheme replaces all of it.
        if (const auto whole =
                grapheme.size() <= longestWholeGrapheme ? replacementOfShortestPrefix(grapheme) : std::nullopt) {
            result += *whole;
            continue;
        }
        for (std::size_t at = 0; at < grapheme.size();) {
            const auto character = characterAt(grapheme, at);
            result += replacementOfShortestPrefix(character).value_or(character);
            at += character.size();
        }
    }
    return result;
}

} // namespace headscope
