#include "engine/text/addedtokens.h"

#include "engine/core/strings.h"
#include "engine/io/utf8.h"
#include "engine/text/unicode.h"

#include <algorithm>

namespace headscope {

AddedTokens::AddedTokens(const TokenizerFiles& files, std::vector<std::string> specials, Vocabulary& vocabulary,
                         Normaliser normalise)
    : m_normalise(std::move(normalise)) {
    const auto byId = files.settings["added_tokens_decoder"];
    for (const auto& key : byId.keys()) {
        const auto id = parseInteger(key);
        if (!id)
            byId[key].reject("should be listed under its id");
        add(byId[key], *id, vocabulary);
    }
    for (const auto& token : files.definition["added_tokens"].items())
        add(token, token["id"].integer(), vocabulary);
    const auto legacy = Config::readIfPresent(files.folder / "added_tokens.json");
    for (const auto& content : legacy.keys()) {
        const auto id = legacy[content].integer();
        vocabulary.add(content, id);
        if (std::ranges::find(m_tokens, id, &Token::id) == m_tokens.end())
            m_tokens.push_back({.content = decodeUtf8(content), .id = id, .matchesNormalisedText = true});
    }

    for (const auto& list : {files.settings["additional_special_tokens"], files.settings["extra_special_tokens"],
                             files.specialTokens["additional_special_tokens"]})
        if (list.isList())
            for (const auto& token : list.items())
                specials.push_back(tokenContent(token));
    for (const auto& content : specials) {
        const auto id = vocabulary.find(content);
        if (!id)
            continue;
        auto token = std::ranges::find(m_tokens, *id, &Token::id);
        if (token == m_tokens.end())
            token = m_tokens.insert(token, {.content = decodeUtf8(content), .id = *id});
        token->isSpecial = true;
        token->matchesNormalisedText = false;
    }

    for (auto& token : m_tokens)
        if (token.matchesNormalisedText && m_normalise)
            token.content = m_normalise(token.content);
    std::erase_if(m_tokens, [](const Token& token) { return token.content.empty(); });
    std::ranges::stable_sort(m_tokens, std::greater(), [](const Token& token) { return token.content.size(); });
}

void AddedTokens::add(const Config& token, TokenId id, Vocabulary& vocabulary) {
    if (std::ranges::find(m_tokens, id, &Token::id) != m_tokens.end())
        return;
    if (token["single_word"].flag(false))
        token["single_word"].reject("is not supported on added tokens");
    const auto content = tokenContent(token);
    const bool isSpecial = token["special"].flag(false);
    vocabulary.add(content, id);
    m_tokens.push_back({decodeUtf8(content), id, isSpecial, token["normalized"].flag(!isSpecial),
                        token["lstrip"].flag(false), token["rstrip"].flag(false)});
}

TokenIds AddedTokens::encode(std::string_view text, const Splitter& split) const {
    TokenIds all;
    cut(decodeUtf8(text), false, all, [&](std::u32string_view raw, TokenIds& ids) {
        cut(m_normalise ? m_normalise(raw) : std::u32string(raw), true, ids, split);
    });
    return all;
}

bool AddedTokens::isSpecial(TokenId id) const {
    return std::ranges::any_of(m_tokens, [id](const Token& token) { return token.id == id && token.isSpecial; });
}

void AddedTokens::cut(std::u32string_view text, bool isNormalised, TokenIds& ids, const Splitter& between) const {
    for (std::size_t at = 0; at < text.size();) {
        const auto token = std::ranges::find_if(m_tokens, [&](const Token& candidate) {
            return candidate.content.front() == text[at] && candidate.matchesNormalisedText == isNormalised &&
                   text.substr(at).starts_with(candidate.content);
        });
        if (token == m_tokens.end()) {
            ++at;
            continue;
        }
        const auto before = token->stripsLeft ? withoutTrailing(text.substr(0, at), isWhiteSpace) : text.substr(0, at);
        if (!before.empty())
            between(before, ids);
        ids.push_back(token->id);
        text.remove_prefix(at + token->content.size());
        if (token->stripsRight)
            text = withoutLeading(text, isWhiteSpace);
        at = 0;
    }
    if (!text.empty())
        between(text, ids);
}

} // namespace headscope
