#pragma once

#include "engine/core/requests.h"
#include "engine/model/predictions.h"
#include "engine/model/transformer.h"

#include <deque>

namespace headscope {

struct SearchOptions {
    DecodingOptions decoding;
    /// Sentences decoded side by side. Others wait, and take over as these finish.
    int slots = 1;
    int longestSource = 0;
};

struct Hypothesis {
    int sentence = 0;
    TokenIds tokens; ///< Without the start token.
    bool wasCapped = false;
};

/// Decodes a changing set of sentences, a token per step, in a preallocated KV cache.
/// A step that is cancelled changes nothing, and can be repeated.
class Search {
public:
    struct Source {
        int sentence = 0;
        /// Its rows of the encoder's output.
        AttentionSpan rows;
        /// A guess at the output. Greedy search checks all of it in one step and decodes from the first miss.
        TokenIds draft;
    };

    static std::unique_ptr<Search> create(const Variant& variant, const SearchOptions& options);
    static std::int64_t bytesPerSlot(const Model& model, const SearchOptions& options);
    virtual ~Search() = default;

    void add(const std::vector<Source>& sources, const Tensor& encoded);
    /// Sentences that are running or waiting.
    int size() const { return static_cast<int>(m_running.size() + m_waiting.size()); }
    /// The sentences that this step finished.
    std::vector<Hypothesis> step(const Cancellation& cancellation);

protected:
    /// New tokens for one beam of one slot.
    struct Feed {
        int slot = 0;
        int beam = 0;
        std::int64_t position = 0;
        std::span<const TokenId> tokens;
    };
    using Prefixes = std::vector<std::span<const TokenId>>;

    Search(Variant variant, const SearchOptions& options);

    virtual void begin(int slot, TokenIds draft) = 0;
    virtual void advance(const std::vector<int>& slots, const Cancellation& cancellation) = 0;

    /// The decoder's states for all tokens fed, packed.
    Tensor feed(const std::vector<Feed>& feeds, const Cancellation& cancellation);
    /// Applies banned and forced tokens in place. Row i holds the scores of what follows prefix i.
    void constrain(const Tensor& scores, std::span<const Prefixes::value_type> prefixes) const;
    void copyBeam(int slot, int from, int to, std::int64_t tokens);
    /// `written` begins with the start token.
    void finish(int slot, const TokenIds& written);
    bool isFinal(TokenId token, std::size_t newTokens) const;

    const Model& model() const { return m_variant.model(); }
    const DecodingOptions& decoding() const { return m_options.decoding; }

private:
    struct Waiting {
        Source source;
        std::vector<Tensor> keyValues;
    };

    void startWaitingSentences();
    std::int64_t firstWrittenRow(int slot, int beam) const;

    Variant m_variant;
    SearchOptions m_options;
    DecoderMemory m_memory;
    std::deque<Waiting> m_waiting;
    std::map<int, Source> m_running; ///< By slot.
    std::vector<Hypothesis> m_finished;
};

std::unique_ptr<Search> createGreedySearch(const Variant& variant, const SearchOptions& options);
std::unique_ptr<Search> createBeamSearch(const Variant& variant, const SearchOptions& options);

} // namespace headscope
