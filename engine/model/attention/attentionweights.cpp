#include "engine/model/attention/attentionweights.h"

#include "engine/model/attention/plainattention.h"

#include <ATen/ops/arange.h>

namespace headscope {

AttentionWeights::AttentionWeights(const AttentionInputs& projected, std::shared_ptr<const AttentionPlan> plan)
    : m_plan(std::move(plan)), m_inputs(projected.rotated(*m_plan)) {
    m_inputs.query = m_inputs.query.to(at::kFloat);
    m_inputs.key = m_inputs.key.to(at::kFloat);
    m_inputs.value = Tensor();
}

Tensor AttentionWeights::block(std::size_t span, std::int64_t firstQuery, std::int64_t head) const {
    const auto& whole = spans()[span];
    const auto count = std::min(blockQueries, whole.queries - firstQuery);
    const auto byHead = [this](const Tensor& rows, std::int64_t first, std::int64_t length) {
        return rows.narrow(0, first, length).unflatten(1, {-1, m_inputs.headSize()});
    };
    const auto keys = byHead(m_inputs.key, whole.firstKey, whole.keys);
    const auto& groups = m_inputs.keyValueOfHead;
    // The mask depends on distances alone, so each query's is a window onto one row, the last query's first.
    const auto last = whole.position + firstQuery + count - 1;
    const auto masks = m_inputs.ownBias(
        m_plan->maskAt(at::arange(-last, whole.keys - last + count - 1, keys.options().dtype(at::kLong))), 0);
    auto own = m_inputs;
    if (own.distances)
        for (auto* table : {&own.distances->queries, &own.distances->keys})
            *table = table->narrow(0, head, 1);
    const auto query = byHead(m_inputs.query, whole.firstQuery + firstQuery, count).select(1, head);
    const auto key =
        groups.defined() ? keys.index_select(1, groups.narrow(0, head, 1)).squeeze(1) : keys.select(1, head);
    return plainWeights(own, query.expand({1, 1, -1, -1}), key.expand({1, 1, -1, -1}),
                        masks[masks.size(0) > 1 ? head : 0].unfold(0, whole.keys, 1).flip(0),
                        whole.position + firstQuery)
        .flatten(0, 2);
}

const AttentionPlan::Layout& AttentionWeights::layout() const {
    return m_plan->layout(AttentionPlan::Purpose::Weights, m_inputs.query);
}

void AttentionWeights::forEachPart(const std::function<void(std::size_t, const AttentionBlock&, Tensor)>& take) const {
    const auto queries = layout().queriesOf(m_inputs.query, m_inputs.headSize());
    const auto keys = layout().keysOf(m_inputs.key, m_inputs.headSize());
    for (std::size_t bucket = 0; bucket < queries.size(); ++bucket) {
        const auto key = m_inputs.ungrouped(keys[bucket], 1);
        for (const auto& part : layout().buckets[bucket].parts)
            take(bucket, part.block,
                 plainWeights(m_inputs, queries[bucket].narrow(2, part.block.firstQuery, part.block.queries),
                              key.narrow(2, part.block.firstKey, part.block.keys), m_inputs.ownBias(part.mask, 1),
                              part.block.position));
    }
}

std::vector<Tensor> AttentionWeights::all() const {
    std::vector<Tensor> weights(spans().size());
    forEachPart([&](std::size_t bucket, const AttentionBlock& block, const Tensor& padded) {
        const auto onHost = padded.cpu();
        std::int64_t row = 0;
        for (const auto index : layout().buckets[bucket].spans) {
            const auto& span = spans()[index];
            if (!weights[index].defined())
                weights[index] = onHost.new_zeros({m_inputs.heads, span.queries, span.keys});
            const auto target = weights[index]
                                    .slice(1, block.firstQuery, block.firstQuery + block.queries)
                                    .slice(2, block.firstKey, block.firstKey + block.keys);
            target.copy_(onHost[row++].narrow(1, 0, target.size(1)).narrow(2, 0, target.size(2)));
        }
    });
    return weights;
}

Tensor AttentionWeights::largest(const Tensor& isCounted) const {
    const auto counted = layout().keysOf(isCounted.unsqueeze(1), 1);
    std::vector<Tensor> parts;
    forEachPart([&](std::size_t bucket, const AttentionBlock& block, const Tensor& weights) {
        parts.push_back(
            weights.mul_(counted[bucket].narrow(2, block.firstKey, block.keys).transpose(2, 3)).amax(3, true));
    });
    return layout().packed(std::move(parts));
}

} // namespace headscope
