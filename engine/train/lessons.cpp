#include "engine/train/lessons.h"

#include "engine/core/hashing.h"
#include "engine/model/search/search.h"

namespace headscope {
namespace {

/// Of the texts, and of the words.
constexpr double splicedShare = 0.7;
constexpr double variedShare = 0.15;
constexpr int mostTranslatedAtOnce = 64;

std::vector<int> contentOf(const Encoding& text) {
    std::vector<int> positions;
    for (int position = 0; position < std::ssize(text.isContent); ++position)
        if (text.isContent[position])
            positions.push_back(position);
    return positions;
}

/// Overwrites up to half of the words with a run of the other text's.
void splice(Encoding& text, const Encoding& other, std::uint64_t key) {
    const auto own = contentOf(text), theirs = contentOf(other);
    const auto length = std::min(own.size() / 2, theirs.size());
    const auto to = key % (own.size() - length + 1), from = scrambled(key) % (theirs.size() - length + 1);
    for (std::size_t word = 0; word < length; ++word)
        text.ids[own[to + word]] = other.ids[theirs[from + word]];
}

} // namespace

Steps Lessons::addTranslations(std::vector<Item>& items) {
    if (!m_original.model().architecture.task->decodes)
        co_return;
    std::vector<const Encoding*> untranslated;
    TokenBatch tokens;
    std::vector<Search::Source> sources;
    SearchOptions options{{.beam = 1, .maxNewTokens = m_decoding.maxNewTokens}};
    for (const auto& item : items) {
        if (!item.target.empty() || m_translations.contains(item.source))
            continue;
        tokens.add(*item.source);
        sources.push_back({static_cast<int>(untranslated.size()), tokens.spans.back()});
        untranslated.push_back(item.source);
        options.longestSource = std::max(options.longestSource, item.source->size());
    }
    if (!sources.empty()) {
        options.slots = std::min(static_cast<int>(sources.size()), mostTranslatedAtOnce);
        const auto search = Search::create(m_original, options);
        search->add(sources, encode(tokens, {m_original, m_stage.cancellation}));
        while (search->size() > 0) {
            for (auto& hypothesis : search->step(m_stage.cancellation))
                m_translations[untranslated[hypothesis.sentence]] = std::move(hypothesis.tokens);
            co_yield Steps::pause;
        }
    }
    for (auto& item : items)
        if (item.target.empty())
            item.target = m_translations.at(item.source);
}

void Lessons::vary(MicroBatch& batch, const std::vector<const Encoding*>& others) const {
    const auto& architecture = m_original.model().architecture;
    if (architecture.task->decodes || architecture.task->predictsNextToken)
        return;
    for (std::size_t index = 0; index < batch.items.size(); ++index) {
        auto& source = batch.variedSources.emplace_back(*batch.items[index].source);
        auto key = batch.keys[index];
        if (uniformOf(key + 2) < splicedShare)
            splice(source, *others[scrambled(key + 3) % others.size()], scrambled(key + 4));
        for (const int position : contentOf(source))
            if (key = scrambled(key); uniformOf(key + 1) < variedShare)
                source.ids[position] = static_cast<TokenId>(key % architecture.inputStack().vocabularySize);
        batch.items[index].source = &source;
    }
}

} // namespace headscope
