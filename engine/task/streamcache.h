#pragma once

#include "engine/model/transformer.h"

#include <deque>

namespace headscope {

/// The input stack's residual streams per batch and layer, so that a changed mask restarts at its first changed layer.
class StreamCache {
public:
    explicit StreamCache(std::int64_t byteBudget) : m_budget(byteBudget) {}

    /// That stack's output for the batch that `batchId` stands for, computing only the layers not cached.
    Tensor encode(int batchId, const TokenBatch& batch, const Pass& pass);
    /// Drops streams that belong neither to the original model nor to the last few variants named here.
    void focusOn(const Variant& variant, const Variant& original);
    void clear();

    std::int64_t bytes() const { return m_bytes; }
    std::int64_t layersComputed() const { return m_layersComputed; }

private:
    void store(int batchId, const std::string& key, const Tensor& states);

    std::int64_t m_budget;
    std::int64_t m_bytes = 0;
    std::int64_t m_layersComputed = 0;
    std::map<std::pair<int, std::string>, Tensor> m_streams;
    std::deque<Variant> m_recent;
};

} // namespace headscope
