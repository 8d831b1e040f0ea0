#pragma once

#include "engine/model/transformer.h"

#include <deque>

namespace headscope {

/// Continues a changing set of prompts with a decoder that stands alone, in a preallocated KV cache.
/// A step that is cancelled changes nothing, and can be repeated.
class Continuations {
public:
    struct Options {
        int maxNewTokens = 0;
        /// Unset: greedy.
        std::optional<Sampling> sampling;
        /// Prompts that are continued side by side. Others wait, and take over as these finish.
        int slots = 1;
        int longestPrompt = 0;
        /// A longer prompt is read in several steps.
        int tokensPerStep = 1;
    };

    struct Written {
        int prompt = 0;
        /// All new ones so far, with any end token.
        TokenIds tokens;
        bool isFinished = false;
        bool wasCapped = false;
    };

    /// Throws InputError if the cache would not fit in memory.
    Continuations(Variant variant, const Options& options);
    static std::int64_t bytesPerSlot(const Model& model, const Options& options);

    const GenerationConfig& rules() const { return m_rules; }
    /// `number` tells it from the others.
    void add(int number, Encoding prompt);
    /// Ends one that is running, without a last result.
    void drop(int number);
    /// Prompts that are running or waiting.
    int size() const { return static_cast<int>(m_running.size() + m_waiting.size()); }
    /// Those to which this step added a token.
    std::vector<Written> step(const Cancellation& cancellation);

private:
    struct Sentence {
        int number = 0;
        /// The prompt, then what is written.
        Encoding text;
        std::int64_t promptTokens = 0;
        std::int64_t cached = 0;
    };

    const Model& model() const { return m_variant.model(); }
    /// Takes a step towards having the weights ready. True once they are.
    bool prepareWeights();
    /// The final states of what it feeds of each of the leading sentences.
    Tensor feed(TokenBatch& batch, const Cancellation& cancellation);
    Written write(Sentence& sentence, std::vector<float> logits) const;

    Variant m_variant;
    Options m_options;
    GenerationConfig m_rules;
    DecoderMemory m_memory;
    std::deque<Sentence> m_waiting;
    std::map<int, Sentence> m_running; ///< By slot.
    std::vector<Matrix> m_unprepared;
};

} // namespace headscope
