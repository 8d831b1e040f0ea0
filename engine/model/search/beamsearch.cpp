#include "engine/model/search/search.h"

#include <ATen/ops/stack.h>

namespace headscope {
namespace {

/// Transformers 5's beam search, sentence by sentence. Scores stay in single precision, as there, so ties fall alike.
class BeamSearch : public Search {
public:
    BeamSearch(const Variant& variant, const SearchOptions& options)
        : Search(variant, options), m_sentences(options.slots), m_width(options.decoding.beam) {}

private:
    struct Beam {
        TokenIds tokens;
        float score = 0;
        /// Which of the slot's parts of the KV cache holds it.
        int cacheIndex = 0;
    };

    struct Sentence {
        std::vector<Beam> running; ///< Best first.
        std::vector<Beam> done;    ///< Best first, with scores divided by the length penalty.
    };

    struct Candidate {
        float score;
        const Beam* parent;
        TokenId token;
    };

    void begin(int slot, TokenIds) override { m_sentences[slot] = {.running = {Beam{{model().generation.start}}}}; }

    void advance(const std::vector<int>& slots, const Cancellation& cancellation) override {
        std::vector<Feed> feeds;
        Prefixes prefixes;
        for (const int slot : slots) {
            for (const auto& beam : m_sentences[slot].running) {
                feeds.push_back({slot, beam.cacheIndex, std::ssize(beam.tokens) - 1, std::span(beam.tokens).last(1)});
                prefixes.emplace_back(beam.tokens);
            }
        }
        auto scores = uncheckedLogitsOf(model(), feed(feeds, cancellation)).log_softmax(1);
        constrain(scores, prefixes);
        if (model().generation.renormalises)
            scores = scores.log_softmax(1);

        // Enough that a full beam is left even if every running one can end.
        const auto wanted = (1 + std::ssize(model().generation.ends)) * m_width;
        const auto perBeam = std::min<std::int64_t>(wanted, scores.size(1));
        const auto [topScores, topTokens] = scores.topk(perBeam, 1);
        // In one copy, so that the host waits for a GPU once. NaN counts as the largest score.
        const auto top = at::stack({topScores.to(at::kDouble), topTokens.to(at::kDouble)}).cpu();
        requireFinite(top[0].clamp_min(0));
        const auto gains = toFloats(top[0]);
        const auto tokens = toIndices(top[1]);
        std::size_t cell = 0;
        for (const int slot : slots) {
            std::vector<Candidate> candidates;
            for (const auto& beam : m_sentences[slot].running)
                for (const auto end = cell + perBeam; cell < end; ++cell)
                    if (std::isfinite(gains[cell]))
                        candidates.push_back({beam.score + gains[cell], &beam, tokens[cell]});
            std::ranges::stable_sort(candidates, std::greater(), &Candidate::score);
            candidates.resize(std::min<std::size_t>(candidates.size(), wanted));
            extend(slot, candidates);
        }
    }

    void extend(int slot, const std::vector<Candidate>& candidates) {
        auto& sentence = m_sentences[slot];
        const auto newTokens = sentence.running.front().tokens.size();
        std::vector<Beam> running;
        for (int rank = 0; rank < std::ssize(candidates); ++rank) {
            const auto& candidate = candidates[rank];
            Beam beam{candidate.parent->tokens, candidate.score, candidate.parent->cacheIndex};
            beam.tokens.push_back(candidate.token);
            if (!isFinal(candidate.token, newTokens)) {
                running.push_back(std::move(beam));
            } else if (rank < m_width) {
                beam.score = penalised(beam.score, newTokens);
                sentence.done.push_back(std::move(beam));
            }
        }
        std::ranges::stable_sort(sentence.done, std::greater(), &Beam::score);
        for (auto* beams : {&running, &sentence.done})
            beams->resize(std::min<std::size_t>(beams->size(), m_width));

        if (running.empty() || !canImprove(sentence.done, running.front(), newTokens)) {
            finish(slot, (sentence.done.empty() ? sentence.running : sentence.done).front().tokens);
            return;
        }
        separateCaches(slot, running, static_cast<std::int64_t>(newTokens));
        sentence.running = std::move(running);
    }

    float penalised(float score, std::size_t length) const {
        return score / static_cast<float>(std::pow(static_cast<double>(length), model().generation.lengthPenalty));
    }

    bool canImprove(const std::vector<Beam>& done, const Beam& best, std::size_t newTokens) const {
        const auto& generation = model().generation;
        if (std::ssize(done) < m_width)
            return true;
        if (generation.earlyStopping == EarlyStopping::WhenBeamIsFull)
            return false;
        const bool assumesLongest = generation.earlyStopping == EarlyStopping::Never && generation.lengthPenalty > 0;
        return penalised(best.score, assumesLongest ? decoding().maxNewTokens : newTokens) > done.back().score;
    }

    /// A parent's first child inherits its cache. Further children get a copy, in the place of a beam that died.
    void separateCaches(int slot, std::vector<Beam>& beams, std::int64_t cachedTokens) {
        std::vector<bool> isTaken(m_width);
        std::vector<Beam*> siblings;
        for (auto& beam : beams) {
            if (isTaken[beam.cacheIndex])
                siblings.push_back(&beam);
            isTaken[beam.cacheIndex] = true;
        }
        int free = 0;
        for (auto* beam : siblings) {
            while (isTaken[free])
                ++free;
            copyBeam(slot, beam->cacheIndex, free, cachedTokens);
            beam->cacheIndex = free++;
        }
    }

    std::vector<Sentence> m_sentences;
    int m_width;
};

} // namespace

std::unique_ptr<Search> createBeamSearch(const Variant& variant, const SearchOptions& options) {
    return std::make_unique<BeamSearch>(variant, options);
}

} // namespace headscope
