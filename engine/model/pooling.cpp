#include "engine/model/pooling.h"

#include "engine/core/errors.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

Tensor pooledOverTokens(Pooling pooling, const Tensor& states, const TokenBatch& batch) {
    const auto device = states.device();
    const auto sentenceOfRow = indexTensor(batch.sentenceOfEachRow(), device);
    const auto zeros = states.new_zeros({std::ssize(batch.spans), states.size(1)});
    if (pooling == Pooling::Largest)
        return zeros.scatter_reduce(0, sentenceOfRow.unsqueeze(1).expand_as(states), states, "amax", false);
    std::vector<std::int64_t> counts(batch.spans.size());
    std::ranges::transform(batch.spans, counts.begin(), &AttentionSpan::queries);
    const auto lengths = indexTensor(counts, device).unsqueeze(1);
    if (pooling == Pooling::MeanByPosition)
        return zeros.index_add(0, sentenceOfRow, states * (indexTensor(batch.positions, device).unsqueeze(1) + 1)) /
               (lengths * (lengths + 1) / 2);
    return zeros.index_add(0, sentenceOfRow, states) / (pooling == Pooling::Mean ? lengths : lengths.sqrt());
}

} // namespace

std::int64_t pooledPosition(const OutputDescription& output, std::span<const TokenId> ids) {
    const bool wantsToken = output.poolsBy(Pooling::LastEndOfSentence);
    if (!wantsToken && std::ranges::count(output.poolings, Pooling::LastBeforePadding) == 0)
        return 0;
    for (auto position = std::ssize(ids) - 1; position >= 0; --position)
        if ((ids[position] == output.poolingToken) == wantsToken)
            return position;
    if (wantsToken)
        throw InputError("This classifier reads the end-of-sentence token, which its tokenizer does not add. Use the ",
                         "tokenizer that was saved with the model.");
    return 0;
}

bool poolsAllTokens(const OutputDescription& output) {
    return output.poolings.size() > 1 || output.poolings.front() >= Pooling::Mean;
}

Tensor pool(const OutputDescription& output, const Tensor& states, const TokenBatch& batch,
            const std::vector<std::int64_t>& rows) {
    std::vector<Tensor> parts;
    parts.reserve(output.poolings.size());
    for (const auto pooling : output.poolings)
        parts.push_back(pooling >= Pooling::Mean
                            ? pooledOverTokens(pooling, states.to(at::kFloat), batch).to(states.scalar_type())
                            : states.index_select(0, indexTensor(pooling == Pooling::First ? batch.firstRows() : rows,
                                                                 states.device())));
    return parts.size() == 1 ? parts.front() : at::cat(parts, 1);
}

} // namespace headscope
