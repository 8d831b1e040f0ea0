#include "engine/model/attention/plainattention.h"

#include <ATen/ops/arange.h>

namespace headscope {
namespace {

Tensor scoresOfDistances(const DistanceInputs& distances, const Tensor& query, const Tensor& key,
                         std::int64_t position) {
    const auto& table = distances.rowOfDistance;
    const auto upTo = [&table](std::int64_t end) { return at::arange(end, table.options()); };
    const auto places = upTo(query.size(2)).unsqueeze(1) - upTo(key.size(2)) + (position + table.size(0) / 2);
    const auto rows = table.index_select(0, places.flatten()).view(places.sizes());
    const auto meet = [](const Tensor& tokens, const Tensor& others, const Tensor& chosen) {
        return tokens.matmul(others.to(at::kFloat).mT())
            .gather(3, chosen.expand({tokens.size(0), tokens.size(1), -1, -1}));
    };
    return meet(query, distances.keys, rows) + meet(key, distances.queries, rows.t()).mT();
}

} // namespace

Tensor plainWeights(const AttentionInputs& inputs, const Tensor& query, const Tensor& key, const Tensor& mask,
                    std::int64_t position, const BackwardRules& rules) {
    auto scores = rules.asProduct(query.matmul(key.mT()));
    if (inputs.distances)
        scores.add_(scoresOfDistances(*inputs.distances, query, key, position));
    if (const auto cap = inputs.softCap)
        scores = rules.activate(Activation::Tanh, scores.mul_(inputs.scale / *cap)) * *cap;
    else
        scores.mul_(inputs.scale);
    return scores.add_(mask).softmax(-1);
}

Tensor attendPlainly(const AttentionInputs& projected, const AttentionPlan& plan, const BackwardRules& rules) {
    const auto inputs = projected.rotated(plan);
    const auto query = inputs.query.to(at::kFloat);
    const auto& layout = plan.layout(AttentionPlan::Purpose::Weights, query);
    const auto queries = layout.queriesOf(query, inputs.headSize());
    const auto keys = layout.keysOf(inputs.key, inputs.headSize());
    const auto values = layout.keysOf(inputs.value, inputs.headSize());
    std::vector<Tensor> outputs;
    for (std::size_t bucket = 0; bucket < queries.size(); ++bucket) {
        const auto key = inputs.ungrouped(keys[bucket], 1).to(at::kFloat);
        const auto value = inputs.ungrouped(values[bucket], 1).to(at::kFloat);
        for (const auto& [block, mask, isCausal] : layout.buckets[bucket].parts) {
            const auto weights =
                plainWeights(inputs, queries[bucket].narrow(2, block.firstQuery, block.queries),
                             key.narrow(2, block.firstKey, block.keys), inputs.ownBias(mask, 1), block.position, rules);
            outputs.push_back(rules.asProduct(weights.matmul(value.narrow(2, block.firstKey, block.keys))));
        }
    }
    return layout.packed(std::move(outputs)).to(inputs.query.scalar_type());
}

} // namespace headscope
