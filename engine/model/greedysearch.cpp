#include "engine/model/drafter.h"
#include "engine/model/search.h"

namespace headscope {
namespace {

// What a step costs beside its arithmetic, in tokens' worth of that. Each sentence reads its keys and values; the step
// as a whole waits for the weights to arrive from memory, or on a GPU for its kernels to be launched.
constexpr double sentenceOverhead = 0.25;
constexpr double cpuStepOverhead = 24;
constexpr double gpuStepOverhead = 1024;

class GreedySearch : public Search {
public:
    GreedySearch(const Variant& variant, const SearchOptions& options)
        : Search(variant, options), m_sentences(options.slots),
          m_tokensPerStep(std::max(options.slots, options.tokensPerStep)) {}

private:
    /// Both begin with the start token. The KV cache holds all that is written but the last token.
    struct Sentence {
        TokenIds written;
        TokenIds draft;
    };

    /// One sentence's part in a step.
    struct Attempt {
        int slot = 0;
        Drafter::Guess guess;
        /// What is written, then the guess.
        TokenIds tokens;
    };

    void begin(int slot, TokenIds draft) override {
        // Within one feed, such a token would shift the positions of those after it.
        draft.erase(std::ranges::find(draft, model().architecture.positionlessToken), draft.end());
        draft.insert(draft.begin(), model().generation.start);
        m_sentences[slot] = {{model().generation.start}, std::move(draft)};
    }

    void advance(const std::vector<int>& slots, const Cancellation& cancellation) override {
        const auto attempts = plan(slots);
        std::vector<Feed> feeds;
        Prefixes prefixes;
        for (const auto& [slot, guess, tokens] : attempts) {
            const auto cached = std::ssize(m_sentences[slot].written) - 1;
            feeds.push_back({slot, 0, cached, std::span(tokens).subspan(cached)});
            for (std::size_t length = cached + 1; length <= tokens.size(); ++length)
                prefixes.emplace_back(tokens.data(), length);
        }
        const auto predicted = predict(feed(feeds, cancellation), prefixes);
        std::span rest(predicted);
        for (const auto& attempt : attempts) {
            accept(attempt, rest);
            rest = rest.subspan(attempt.guess.tokens.size() + 1);
        }
    }

    /// Sentences for which the step has no room wait for the next.
    std::vector<Attempt> plan(const std::vector<int>& slots) const {
        const double overhead = sentenceOverhead + (model().device().is_cpu() ? cpuStepOverhead : gpuStepOverhead) /
                                                       static_cast<double>(slots.size());
        std::vector<Attempt> attempts;
        std::int64_t room = m_tokensPerStep;
        for (auto slot = slots.begin(); slot != slots.end() && room > 0; ++slot) {
            const auto& [written, draft] = m_sentences[*slot];
            auto guess = m_drafter.guess(written, draft, overhead);
            guess.tokens = guess.tokens.first(
                std::min({std::ssize(guess.tokens), decoding().maxNewTokens - std::ssize(written), --room}));
            room -= std::ssize(guess.tokens);
            auto& tokens = attempts.emplace_back(Attempt{*slot, guess, written}).tokens;
            tokens.insert(tokens.end(), guess.tokens.begin(), guess.tokens.end());
        }
        return attempts;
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

    /// Keeps the predictions up to and including the first that departs from the guess.
    void accept(const Attempt& attempt, std::span<const TokenId> predicted) {
        const std::size_t right =
            std::ranges::mismatch(attempt.guess.tokens, predicted).in1 - attempt.guess.tokens.begin();
        m_drafter.learn(attempt.guess, right);
        auto& written = m_sentences[attempt.slot].written;
        for (const auto token : predicted.first(right + 1)) {
            written.push_back(token);
            if (isFinal(token, written.size() - 1))
                return finish(attempt.slot, written);
        }
    }

    std::vector<Sentence> m_sentences;
    int m_tokensPerStep;
    Drafter m_drafter;
};

} // namespace

std::unique_ptr<Search> createGreedySearch(const Variant& variant, const SearchOptions& options) {
    return std::make_unique<GreedySearch>(variant, options);
}

} // namespace headscope
