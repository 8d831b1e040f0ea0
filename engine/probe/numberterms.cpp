#include "engine/probe/numberterms.h"

#include "engine/core/hashing.h"
#include "engine/task/kinds/numbers.h"

#include <ATen/ops/tensor.h>
#include <numeric>

namespace headscope {
namespace {

Tensor weightsOfValues(const std::vector<Item>& items, at::Device device) {
    std::vector<float> weights;
    for (const auto& item : items) {
        const auto scores = item.scores;
        if (scores.size() < 2) {
            weights.push_back(1);
            continue;
        }
        const float mean = std::reduce(scores.begin(), scores.end()) / static_cast<float>(scores.size());
        float lead = 0;
        for (const float score : scores)
            lead += std::max(0.0F, score - mean);
        for (const float score : scores)
            weights.push_back(lead > 0 ? (score - mean) / lead : 0);
    }
    return sentTo(device, at::tensor(weights));
}

Tensor seededDirections(const std::vector<Item>& items, const Tensor& like) {
    std::vector<float> signs;
    signs.reserve(like.numel());
    for (const auto& item : items)
        for (std::uint64_t key = hashOf(item.source->ids), end = key + like.size(1); key != end; ++key)
            signs.push_back(scrambled(key) % 2 == 0 ? 1 : -1);
    return sentTo(like.device(), at::tensor(signs).view(like.sizes()));
}

} // namespace

Tensor numberTerms(const ForcedBatch& batch, const std::vector<Item>& items, const Tensor& outputs, bool isRelevance) {
    if (!batch.model.architecture.task->embeds)
        return outputs.flatten() * weightsOfValues(items, outputs.device());
    const auto lengths = outputs.norm(2, 1, true).clamp_min(1e-12);
    const auto units = outputs / (isRelevance ? lengths.detach() : lengths);
    if (items.front().others.empty())
        return (units * (isRelevance ? units.detach() : seededDirections(items, units))).sum(1);
    return productsWithFirst(batch, units) * weightsOfValues(items, outputs.device()) * (isRelevance ? 0.5 : 1);
}

} // namespace headscope
