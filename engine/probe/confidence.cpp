#include "engine/model/attention/attentionweights.h"
#include "engine/probe/scorers.h"

namespace headscope {
namespace {

/// A query counts only in a sentence that has a key that counts.
Tensor countedQueries(std::vector<std::int64_t> queries, std::span<const std::int64_t> keys, const AttentionPlan& plan,
                      at::Device device) {
    for (const auto& span : plan.spans())
        if (std::ranges::count(keys.subspan(span.firstKey, span.keys), 1) == 0)
            std::fill_n(queries.begin() + span.firstQuery, span.queries, 0);
    return indexTensor(queries, device).to(at::kFloat);
}

} // namespace

ScoreSums sumConfidence(const std::vector<Item>& items, Pass pass) {
    std::vector<Item> firstSentences(items.size());
    std::ranges::transform(items, firstSentences.begin(), &Item::alone);
    const ForcedBatch batch(pass.variant.model(), firstSentences);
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
        if (batch.model.architecture.task->pools())
            target.insert(target.end(), isContent.begin(), isContent.end() - 1);
        else
            for (std::int64_t position = 0; position + 1 < std::ssize(item.target); ++position)
                target.push_back(position >= item.targetOpening ? 1 : 0);
    }
    if (!batch.model.architecture.hasBothStacks())
        target = source;

    PendingSums sums;
    watchBranches(batch.sources, batch.decoderInputs, std::move(pass), [&](const BranchTrace& branch) {
        if (!branch.hasHeads())
            return;
        const auto kind = branch.attention->id.kind;
        const auto& keys = kind == AttentionKind::Decoder ? target : source;
        const auto queries =
            countedQueries(kind == AttentionKind::Encoder ? source : target, keys, *branch.plan, device);
        const auto largest =
            AttentionWeights(branch.projected, branch.plan).largest(indexTensor(keys, device).to(at::kFloat));
        sums.add(*branch.attention, (largest * queries.unsqueeze(1)).sum(0), queries.sum());
    });
    return {sums.read()};
}

} // namespace headscope
