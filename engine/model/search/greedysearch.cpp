#include "engine/model/search/drafter.h"
#include "engine/model/search/search.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

namespace headscope {
namespace {

// What a step costs beside its arithmetic, in tokens' worth of that. Each sentence reads its keys and values; the step
// as a whole waits for the weights to arrive from memory, or on a GPU for its kernels to be launched.
constexpr double sentenceOverhead = 0.25;
constexpr double cpuStepOverhead = 24;
constexpr double gpuStepOverhead = 1024;
/// A GPU writes so many tokens before the host looks at them. Sentences that end meanwhile waste the rest.
constexpr std::int64_t tokensAhead = 8;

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
        auto attempts = plan(slots);
        if (canRunAhead(attempts))
            runAhead(attempts, cancellation);
        else
            checkGuesses(attempts, cancellation);
    }

    bool canRunAhead(const std::vector<Attempt>& attempts) const {
        return !model().device().is_cpu() && !model().generation.readsWrittenTokens() &&
               std::ranges::all_of(attempts, [](const Attempt& attempt) { return attempt.guess.tokens.empty(); });
    }

    /// Each token goes from the logits to the next step without leaving the device.
    void runAhead(std::vector<Attempt>& attempts, const Cancellation& cancellation) {
        constexpr TokenId notYetKnown = -1;
        auto steps = tokensAhead;
        for (const auto& attempt : attempts)
            steps = std::min(steps, decoding().maxNewTokens + 1 - std::ssize(attempt.tokens));
        std::vector<Tensor> places;
        while (std::ssize(places) < steps) {
            std::vector<Feed> feeds;
            Prefixes prefixes;
            for (auto& [slot, guess, tokens] : attempts) {
                if (!places.empty())
                    tokens.push_back(notYetKnown);
                feeds.push_back({slot, 0, std::ssize(tokens) - 1, std::span(tokens).last(1)});
                prefixes.emplace_back(tokens);
            }
            const auto ids = places.empty() ? Tensor() : places.back().clamp_min(0);
            places.push_back(predict(feed(feeds, cancellation, ids), prefixes));
        }
        const auto predicted = toIndices(at::stack(places, 1));
        std::vector<std::span<const TokenId>> kept;
        for (auto first = predicted.begin(); first != predicted.end(); first += steps) {
            // Such a token has another position than was assumed. After an end, even an overflow means nothing.
            const auto last = std::find_if(first, first + steps - 1, [this](TokenId token) {
                return token == model().architecture.positionlessToken || model().generation.isEnd(token);
            });
            requireFound(kept.emplace_back(first, last + 1));
        }
        for (std::size_t index = 0; index < attempts.size(); ++index)
            write(attempts[index].slot, kept[index]);
    }

    void checkGuesses(const std::vector<Attempt>& attempts, const Cancellation& cancellation) {
        std::vector<Feed> feeds;
        Prefixes prefixes;
        for (const auto& [slot, guess, tokens] : attempts) {
            const auto cached = std::ssize(m_sentences[slot].written) - 1;
            feeds.push_back({slot, 0, cached, std::span(tokens).subspan(cached)});
            for (std::size_t length = cached + 1; length <= tokens.size(); ++length)
                prefixes.emplace_back(tokens.data(), length);
        }
        const auto predicted = readPlaces(predict(feed(feeds, cancellation), prefixes));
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

    /// As placesOfBest() gives them.
    Tensor predict(const Tensor& states, std::span<const Prefixes::value_type> prefixes) const {
        std::vector<Tensor> places;
        for (const auto& chunk : states.split(logitRowsPerChunk(model()))) {
            const auto logits = uncheckedLogitsOf(model(), chunk);
            constrain(logits, prefixes.first(chunk.size(0)));
            prefixes = prefixes.subspan(chunk.size(0));
            places.push_back(placesOfBest(logits));
        }
        return at::cat(places);
    }

    /// Keeps the predictions up to and including the first that departs from the guess.
    void accept(const Attempt& attempt, std::span<const TokenId> predicted) {
        const std::size_t right =
            std::ranges::mismatch(attempt.guess.tokens, predicted).in1 - attempt.guess.tokens.begin();
        m_drafter.learn(attempt.guess, right);
        write(attempt.slot, predicted.first(right + 1));
    }

    void write(int slot, std::span<const TokenId> tokens) {
        auto& written = m_sentences[slot].written;
        for (const auto token : tokens) {
            written.push_back(token);
            if (isFinal(token, written.size() - 1))
                return finish(slot, written);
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
