#pragma once

#include "engine/core/decoding.h"
#include "engine/model/kernels/rowcopy.h"
#include "engine/model/predictions.h"
#include "engine/model/transformer.h"

#include <deque>

namespace headscope {

struct SearchOptions {
    DecodingOptions decoding;
    /// Sentences decoded side by side. Others wait, and take over as these finish.
    int slots = 1;
    int longestSource = 0;
    /// With drafts a step may take up to so many tokens, if that is more than one a slot.
    int tokensPerStep = 0;
};

struct Hypothesis {
    int sentence = 0;
    TokenIds tokens; ///< Without the start token.
    bool wasCapped = false;
};

/// Decodes a changing set of sentences in a preallocated KV cache.
/// A step that is cancelled changes nothing, and can be repeated.
class Search {
public:
    struct Source {
        int sentence = 0;
        /// Its rows of the encoder's output.
        AttentionSpan rows;
        /// A guess at the output. Where it seems to hold, greedy search checks several of its tokens in one step.
        TokenIds draft;
    };

    static std::unique_ptr<Search> create(const Variant& variant, const SearchOptions& options);
    static std::int64_t bytesPerSlot(const Model& model, const SearchOptions& options);
    virtual ~Search() = default;

    void add(const std::vector<Source>& sources, const Tensor& encoded);
    /// Sentences that are running or waiting.
    int size() const;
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
    /// The slots come in the order of their sentences.
    virtual void advance(const std::vector<int>& slots, const Cancellation& cancellation) = 0;

    /// The decoder's states for all tokens fed, packed. `ids` as in StackOptions.
    Tensor feed(const std::vector<Feed>& feeds, const Cancellation& cancellation, const Tensor& ids = {});
    /// Applies banned and forced tokens in place. Row i holds the scores of what follows prefix i.
    void constrain(const Tensor& scores, std::span<const Prefixes::value_type> prefixes) const;
    /// Takes effect at the end of the step.
    void copyBeam(int slot, int from, int to, std::int64_t tokens);
    /// `written` begins with the start token.
    void finish(int slot, const TokenIds& written);
    bool isFinal(TokenId token, std::size_t newTokens) const;

    const Model& model() const { return m_variant.model(); }
    const DecodingOptions& decoding() const { return m_options.decoding; }

private:
    /// What is left of one call of add().
    struct Waiting {
        std::deque<Source> sources;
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
    RowCopy m_beamCopies;
};

std::unique_ptr<Search> createGreedySearch(const Variant& variant, const SearchOptions& options);
std::unique_ptr<Search> createBeamSearch(const Variant& variant, const SearchOptions& options);

} // namespace headscope
