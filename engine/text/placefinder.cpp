#include "engine/text/placefinder.h"

#include "engine/core/strings.h"
#include "engine/text/tokenwords.h"

#include <algorithm>

namespace headscope {

std::vector<std::string> PlaceFinder::wordsIn(const std::string& text) const {
    const auto encoding = m_tokenizer->encode(trimmed(text), {.side = m_side});
    TokenIds ids;
    for (int position = 0; position < encoding.size(); ++position)
        if (encoding.isContent[position])
            ids.push_back(encoding.ids[position]);
    std::vector<std::string> words;
    for (const auto& word : wordsOfTokens(*m_tokenizer, ids, std::vector(ids.size(), true), m_side))
        words.push_back(word.text);
    return words;
}

std::vector<std::int64_t> PlaceFinder::positionsOf(const Place& place) {
    const auto size = std::ssize(m_prompt.ids);
    if (place.kind == Place::Kind::Index) {
        const auto position = place.number < 0 ? size + place.number : place.number;
        return position >= 0 && position < size ? std::vector{position} : std::vector<std::int64_t>();
    }
    if (m_words.empty())
        m_words = wordsOfTokens(*m_tokenizer, m_prompt.ids, std::vector(m_prompt.ids.size(), true), m_side);
    // What the user takes for one word may be several here, as "don't" is.
    const auto wanted = wordsIn(place.kind == Place::Kind::Right   ? m_prompt.right
                                : place.kind == Place::Kind::Wrong ? m_prompt.wrong
                                                                   : place.word);
    std::vector<std::int64_t> positions;
    auto next = m_words.begin();
    for (int occurrence = 1;; ++occurrence) {
        const auto found = std::ranges::search(std::ranges::subrange(next, m_words.end()), wanted, {}, &Word::text);
        if (found.empty())
            return positions;
        const std::int64_t last = found.back().firstToken + found.back().tokens - 1 + std::int64_t{place.after};
        if ((place.number == 0 || place.number == occurrence) && last < size)
            for (auto at = place.after > 0 ? last : found.front().firstToken; at <= last; ++at)
                positions.push_back(at);
        next = found.end();
    }
}

Prompt promptOf(const Encoding& encoding) {
    return encoding.prompt ? *encoding.prompt : Prompt{encoding.ids};
}

} // namespace headscope
