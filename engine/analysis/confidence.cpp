#include "engine/analysis/scorers.h"

namespace headscope {

ScoreSums sumConfidence(const std::vector<TraceItem>& items, Pass pass) {
    const TracedBatch batch(items, std::move(pass));
    const auto device = batch.model.device();
    const auto sourceIsContent =
        indexTensor({batch.sourceIsContent.begin(), batch.sourceIsContent.end()}, device).to(at::kFloat);
    // A decoder's only special input is the start token.
    const auto targetIsContent = (indexTensor(batch.decoderInputs.positions, device) > 0).to(at::kFloat);

    ScoreSums sums;
    for (const auto& branch : batch.tape) {
        if (!branch.attention)
            continue;
        const auto layer = branch.attention->id;
        const auto& queries = layer.kind == AttentionKind::Encoder ? sourceIsContent : targetIsContent;
        const auto& keys = layer.kind == AttentionKind::Decoder ? targetIsContent : sourceIsContent;
        const auto weights = attentionWeights(branch.projected, *branch.plan);
        auto total = queries.new_zeros({branch.attention->heads});
        auto tokens = queries.new_zeros({});
        for (std::size_t sentence = 0; sentence < weights.size(); ++sentence) {
            const auto& span = branch.plan->spans()[sentence];
            const auto countedKeys = keys.narrow(0, span.firstKey, span.keys);
            const auto countedQueries = queries.narrow(0, span.firstQuery, span.queries) * countedKeys.max();
            total += (weights[sentence] * countedKeys).amax(2).mv(countedQueries);
            tokens += countedQueries.sum();
        }
        sums.score.add(layer, total, tokens.item<double>());
    }
    return sums;
}

} // namespace headscope
