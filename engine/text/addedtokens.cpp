#include "engine/text/addedtokens.h"

#include "engine/text/bytes.h"
#include "engine/text/characters.h"

namespace headscope {
namespace {

bool touchesWord(std::string_view text, std::size_t start, std::size_t end) {
    return (start > 0 && isWordCharacter(codePointOf(characterBefore(text, start)))) ||
           (end < text.size() && isWordCharacter(codePointOf(characterAt(text, end))));
}

} // namespace

AddedToken AddedToken::read(const Config& token, bool isSpecial) {
    // Finding a token takes time in proportion to its length at every place in a text.
    constexpr std::size_t longest = 1024;
    const auto content = token.isObject() ? token["content"] : token;
    if (content.text().size() > longest)
        content.reject("is too long for a token");
    isSpecial = isSpecial || token["special"].flag(false);
    return {.content = content.text(),
            .isSpecial = isSpecial,
            .matchesNormalisedText = token["normalized"].flag(!isSpecial),
            .stripsLeft = token["lstrip"].flag(false),
            .stripsRight = token["rstrip"].flag(false),
            .isSingleWord = token["single_word"].flag(false)};
}

AddedTokenFinder::AddedTokenFinder(std::vector<AddedToken> tokens, CharacterTest isStripped)
    : m_tokens(std::move(tokens)), m_isStripped(isStripped) {
    std::vector<Trie::Entry> entries;
    entries.reserve(m_tokens.size());
    for (const auto& token : m_tokens)
        entries.push_back({token.content, std::ssize(entries)});
    m_trie = Trie(std::move(entries));
}

std::vector<AddedTokenFinder::Stretch> AddedTokenFinder::cut(std::string_view text) const {
    std::vector<Stretch> stretches;
    std::size_t taken = 0;
    std::size_t spacesEnd = 0;
    for (std::size_t at = 0; at < text.size();) {
        const auto found = m_trie.longestPrefix(text.substr(at));
        if (!found) {
            ++at;
            continue;
        }
        const auto& token = m_tokens[found->value];
        auto start = at;
        at += found->key.size();
        if (token.isSingleWord && touchesWord(text, start, at))
            continue;
        while (token.stripsLeft && start > taken && m_isStripped(codePointOf(characterBefore(text, start))))
            start -= characterBefore(text, start).size();
        if (taken < start)
            stretches.push_back({std::nullopt, text.substr(taken, start - taken)});
        stretches.push_back({token.id});
        // Tokens are still found within stripped spaces, which must not be walked again for each.
        spacesEnd = std::max(spacesEnd, at);
        while (token.stripsRight && spacesEnd < text.size() && m_isStripped(codePointOf(characterAt(text, spacesEnd))))
            spacesEnd += characterAt(text, spacesEnd).size();
        taken = token.stripsRight ? spacesEnd : at;
    }
    if (taken < text.size())
        stretches.push_back({std::nullopt, text.substr(taken)});
    return stretches;
}

} // namespace headscope
