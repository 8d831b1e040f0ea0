#include "engine/model/search.h"

namespace headscope {
namespace {

class GreedySearch : public Search {
public:
    GreedySearch(const Variant& variant, const SearchOptions& options)
        : Search(variant, options), m_sentences(options.slots) {}

private:
    struct Sentence {
        /// The start token and the accepted tokens, then any draft.
        TokenIds tokens;
        /// How many of them the KV cache holds.
        std::size_t cached = 0;
    };

    void begin(int slot, TokenIds draft) override {
        draft.insert(draft.begin(), model().generation.start);
        // The draft's last token is only ever predicted, never read.
        draft.resize(std::clamp<std::size_t>(draft.size() - 1, 1, decoding().maxNewTokens));
        m_sentences[slot] = {std::move(draft)};
    }

    void advance(const std::vector<int>& slots, const Cancellation& cancellation) override {
        std::vector<Feed> feeds;
        Prefixes prefixes;
        for (const int slot : slots) {
            const auto& [tokens, cached] = m_sentences[slot];
            feeds.push_back({slot, 0, static_cast<std::int64_t>(cached), std::span(tokens).subspan(cached)});
            for (auto length = cached + 1; length <= tokens.size(); ++length)
                prefixes.emplace_back(tokens.data(), length);
        }
        const auto predicted = predict(feed(feeds, cancellation), prefixes);
        std::span rest(predicted);
        for (const auto& fed : feeds) {
            accept(fed.slot, rest.first(fed.tokens.size()));
            rest = rest.subspan(fed.tokens.size());
        }
    }

    TokenIds predict(const Tensor& states, const Prefixes& prefixes) const {
        TokenIds predicted;
        for (const auto& chunk : states.split(logitRowsPerChunk(model()))) {
            const auto logits = logitsOf(model(), chunk);
            constrain(logits, std::span(prefixes).subspan(predicted.size(), chunk.size(0)));
            const auto best = bestOfEachRow(logits);
            predicted.insert(predicted.end(), best.begin(), best.end());
        }
        return predicted;
    }

    /// Keeps the predictions up to and including the first that departs from the draft.
    void accept(int slot, std::span<const TokenId> predicted) {
        auto& [tokens, cached] = m_sentences[slot];
        for (const auto token : predicted) {
            const bool ends = isFinal(token, ++cached);
            if (!ends && cached < tokens.size() && tokens[cached] == token)
                continue;
            tokens.resize(cached);
            tokens.push_back(token);
            if (ends)
                finish(slot, tokens);
            return;
        }
    }

    std::vector<Sentence> m_sentences;
};

} // namespace

std::unique_ptr<Search> createGreedySearch(const Variant& variant, const SearchOptions& options) {
    return std::make_unique<GreedySearch>(variant, options);
}

} // namespace headscope
