#include "engine/analysis/scorers.h"

namespace headscope {

ScoreSums sumConfidence(const std::vector<Item>& items, Pass pass) {
    auto withoutWrongAnswers = items;
    for (auto& item : withoutWrongAnswers)
        item.wrong = nullptr;
    const TracedBatch batch(withoutWrongAnswers, std::move(pass));
    const auto device = batch.model.device();
    std::vector<std::int64_t> source, target;
    for (const auto& item : items) {
        const auto& isContent = item.source->isContent;
        source.insert(source.end(), isContent.begin(), isContent.end());
        // A causal model parks its idle attention on the first position.
        if (batch.model.architecture.inputKind() == AttentionKind::Decoder)
            source[source.size() - isContent.size()] = 0;
        // A decoder reads the start token first; then a translation, or for a classifier the source again.
        target.push_back(0);
        if (batch.model.architecture.task == Task::Classification)
            target.insert(target.end(), isContent.begin(), isContent.end() - 1);
        else
            for (std::int64_t position = 0; position + 1 < std::ssize(item.target); ++position)
                target.push_back(position >= item.targetOpening ? 1 : 0);
    }
    const auto sourceIsContent = indexTensor(source, device).to(at::kFloat);
    const auto targetIsContent =
        batch.model.architecture.hasBothStacks() ? indexTensor(target, device).to(at::kFloat) : sourceIsContent;

    ScoreSums sums;
    for (const auto& branch : batch.tape) {
        if (!branch.hasHeads())
            continue;
        const auto layer = branch.attention->id;
        const auto& queries = layer.kind == AttentionKind::Encoder ? sourceIsContent : targetIsContent;
        const auto& keys = layer.kind == AttentionKind::Decoder ? targetIsContent : sourceIsContent;
        const auto weights = attentionWeights(branch.projected, *branch.plan);
        auto total = queries.new_zeros({branch.projected.heads});
        auto tokens = queries.new_zeros({});
        for (std::size_t sentence = 0; sentence < weights.size(); ++sentence) {
            const auto& span = branch.plan->spans()[sentence];
            const auto countedKeys = keys.narrow(0, span.firstKey, span.keys);
            const auto countedQueries = queries.narrow(0, span.firstQuery, span.queries) * countedKeys.max();
            total += (weights[sentence] * countedKeys).amax(2).mv(countedQueries);
            tokens += countedQueries.sum();
        }
        sums.score.add(*branch.attention, total, tokens.item<double>());
    }
    return sums;
}

} // namespace headscope
