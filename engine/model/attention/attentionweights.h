#pragma once

#include "engine/model/attention/attention.h"

namespace headscope {

/// One layer's attention weights, in fp32. It holds queries and keys, and computes only the weights that are asked for.
class AttentionWeights {
public:
    /// So many queries' weights take little memory at any length.
    static constexpr std::int64_t blockQueries = 256;

    AttentionWeights(const AttentionInputs& projected, std::shared_ptr<const AttentionPlan> plan);

    const std::vector<AttentionSpan>& spans() const { return m_plan->spans(); }
    /// [queries, keys] of one head, for up to `blockQueries` of a span's queries.
    Tensor block(std::size_t span, std::int64_t firstQuery, std::int64_t head) const;
    /// For each span, [heads, queries, keys] on the CPU. Its memory is quadratic in the length.
    std::vector<Tensor> all() const;
    /// [queries, heads]: the largest weight on a key whose row has a 1 in `isCounted`.
    Tensor largest(const Tensor& isCounted) const;

private:
    /// Calls back with each part's weights, [spans, heads, queries, keys].
    void forEachPart(const std::function<void(std::size_t bucket, const AttentionBlock&, Tensor)>& take) const;
    const AttentionPlan::Layout& layout() const;

    std::shared_ptr<const AttentionPlan> m_plan;
    /// Rotated, and without values.
    AttentionInputs m_inputs;
};

} // namespace headscope
