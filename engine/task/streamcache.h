#pragma once

#include "engine/model/forcedbatch.h"

#include <deque>

namespace headscope {

/// Residual streams and heads' outputs per batch and layer, so that a changed mask restarts at its first changed gate.
class StreamCache {
public:
    explicit StreamCache(std::int64_t byteBudget) : m_budget(byteBudget) {}

    /// The input stack's output for the batch that `batchId` stands for, computing only the layers not cached.
    Tensor encode(int batchId, const TokenBatch& batch, const Pass& pass);
    /// As ForcedBatch::states(), likewise.
    Tensor states(int batchId, const ForcedBatch& batch, const Tensor& encoded, const Pass& pass);
    /// Drops streams that belong neither to the original model nor to the last few variants named here.
    void focusOn(const Variant& variant, const Variant& original);
    /// The same, but until the next focusOn() it stores only what comparing these two once can use: the stream where
    /// they part, and each stack's output.
    void focusOnPair(const Variant& variant, const Variant& original);
    void clear();

    std::int64_t bytes() const { return m_bytes; }
    /// Of the input stack.
    std::int64_t layersComputed() const { return m_layersComputed; }

private:
    struct Key {
        /// First, so that heads, which save less work than streams, are evicted before any stream.
        bool isHeads = false;
        int batchId = 0;
        std::string upstream;
        /// A hash of what a decoder read, which may be a reference or a translation, or of the corrupted prompts.
        std::uint64_t targets = 0;
        auto operator<=>(const Key&) const = default;
    };

    StackOptions resume(Key batch, AttentionKind kind, const Variant& variant);
    /// Undefined if it is not there.
    Tensor find(const Key& key) const;
    void store(const Key& key, const Tensor& states);

    std::int64_t m_budget;
    std::int64_t m_bytes = 0;
    std::int64_t m_layersComputed = 0;
    std::map<Key, Tensor> m_streams;
    std::deque<Variant> m_recent;
    /// Unset: any are stored.
    std::optional<std::set<std::string>> m_storedUpstreams;
};

} // namespace headscope
