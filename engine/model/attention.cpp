#include "engine/model/attention.h"

#include "engine/model/cpuattention.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <numeric>

namespace headscope {
namespace {

using Bucket = AttentionPlan::Bucket;

/// A bucket may waste this many query-key pairs on padding, plus as many as it uses, before another is opened.
constexpr std::int64_t freePadding = 4096;

/// [rows, heads * size] to [spans, heads, positions, size].
Tensor gatherHeads(const Tensor& packed, const Tensor& rows, std::int64_t heads) {
    return packed.index_select(0, rows.flatten()).view({rows.size(0), rows.size(1), heads, -1}).transpose(1, 2);
}

/// Rotates queries and keys, and gives each head its own keys and values.
AttentionInputs prepared(AttentionInputs inputs, const AttentionPlan::Options& options) {
    const auto headSize = inputs.query.size(1) / inputs.heads;
    if (options.cosines.defined()) {
        for (auto* rows : {&inputs.query, &inputs.key}) {
            const auto halves = rows->unflatten(1, {-1, 2, headSize / 2});
            *rows = (halves * options.cosines + halves.flip(2) * options.sines).flatten(1);
        }
    }
    if (inputs.keyValueOfHead.defined())
        for (auto* rows : {&inputs.key, &inputs.value})
            *rows = rows->unflatten(1, {-1, headSize}).index_select(1, inputs.keyValueOfHead).flatten(1);
    return inputs;
}

Tensor weightsOf(const Bucket& bucket, const AttentionInputs& inputs) {
    const auto query = gatherHeads(inputs.query, bucket.queryRows, inputs.heads);
    const auto key = gatherHeads(inputs.key, bucket.keyRows, inputs.heads);
    const auto bias = inputs.biasRowOfHead.defined() ? bucket.bias.index_select(1, inputs.biasRowOfHead) : bucket.bias;
    return bias.add(query.matmul(key.transpose(2, 3)), inputs.scale).softmax(-1);
}

} // namespace

const AttentionPlan::Padding& AttentionPlan::padding(at::Device device) const {
    if (!m_padding.buckets.empty())
        return m_padding;
    const auto area = [this](std::size_t span) { return m_spans[span].queries * m_spans[span].keys; };
    std::vector<std::size_t> order(m_spans.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), area);

    Padding padding;
    std::vector<std::int64_t> paddedRows(m_spans.back().firstQuery + m_spans.back().queries);
    std::int64_t nextRow = 0;
    for (auto first = order.begin(); first != order.end();) {
        const auto last =
            std::find_if(first, order.end(), [&](auto span) { return area(*first) > 2 * area(span) + freePadding; });
        const auto& bucket = padding.buckets.emplace_back(pad({first, last}, device));
        for (; first != last; ++first, nextRow += bucket.queryRows.size(1))
            std::iota(&paddedRows[m_spans[*first].firstQuery],
                      &paddedRows[m_spans[*first].firstQuery] + m_spans[*first].queries, nextRow);
    }
    padding.paddedRows = indexTensor(paddedRows, device);
    return m_padding = std::move(padding);
}

Bucket AttentionPlan::pad(std::vector<std::size_t> spans, at::Device device) const {
    const auto column = [&](std::int64_t AttentionSpan::*field) {
        std::vector<std::int64_t> values(spans.size());
        std::ranges::transform(spans, values.begin(), [&](std::size_t index) { return m_spans[index].*field; });
        return indexTensor(values, device).unsqueeze(1);
    };
    const auto count = std::ssize(spans);
    std::int64_t queries = 0;
    std::int64_t keys = 0;
    for (const auto index : spans) {
        queries = std::max(queries, m_spans[index].queries);
        keys = std::max(keys, m_spans[index].keys);
    }
    // Padding repeats the last real row, because unwritten rows of a KV cache may hold anything.
    const auto lastKey = column(&AttentionSpan::keys) - 1;
    const auto keyPositions = at::arange(keys, lastKey.options());
    const auto realQueries = at::arange(queries, lastKey.options()).minimum(column(&AttentionSpan::queries) - 1);
    const auto queryPositions = (column(&AttentionSpan::position) + realQueries).view({count, 1, queries, 1});
    const auto lastVisible = m_options.isCausal ? queryPositions : lastKey.view({count, 1, 1, 1});
    const auto distance = keyPositions - queryPositions;
    const auto isHidden = (keyPositions > lastVisible) | (distance.abs() > m_options.reach);
    auto bias = isHidden.new_zeros(isHidden.sizes(), at::kFloat)
                    .masked_fill_(isHidden, -std::numeric_limits<float>::infinity());
    if (const auto& table = m_options.positionBias; table.defined()) {
        const auto reach = table.size(1) / 2;
        const auto columns = distance.clamp(-reach, reach).flatten() + reach;
        bias = bias + table.index_select(1, columns).view({-1, count, queries, keys}).transpose(0, 1);
    }
    const auto queryRows = column(&AttentionSpan::firstQuery) + realQueries;
    const auto keyRows = column(&AttentionSpan::firstKey) + keyPositions.minimum(lastKey);
    return {std::move(spans), queryRows, keyRows, bias};
}

Tensor attend(const AttentionInputs& inputs, const AttentionPlan& plan) {
    return inputs.query.is_cpu() ? attendOnCpu(inputs, plan) : attendInBuckets(inputs, plan);
}

Tensor attendInBuckets(const AttentionInputs& projected, const AttentionPlan& plan) {
    const auto inputs = prepared(projected, plan.options());
    const auto& padding = plan.padding(inputs.query.device());
    std::vector<Tensor> outputs;
    for (const auto& bucket : padding.buckets) {
        const auto mixed = weightsOf(bucket, inputs).matmul(gatherHeads(inputs.value, bucket.keyRows, inputs.heads));
        outputs.push_back(mixed.transpose(1, 2).reshape({-1, inputs.query.size(1)}));
    }
    return at::cat(outputs).index_select(0, padding.paddedRows);
}

Tensor attendOnCpu(const AttentionInputs& projected, const AttentionPlan& plan) {
    const auto& table = plan.options().positionBias;
    return attendWithKernel(prepared(projected, plan.options()),
                            projected.biasRowOfHead.defined() ? table.index_select(0, projected.biasRowOfHead) : table,
                            plan);
}

std::vector<Tensor> attentionWeights(const AttentionInputs& projected, const AttentionPlan& plan) {
    const auto inputs = prepared(projected, plan.options());
    std::vector<Tensor> weights(plan.spans().size());
    for (const auto& bucket : plan.padding(inputs.query.device()).buckets) {
        const auto padded = weightsOf(bucket, inputs);
        std::int64_t row = 0;
        for (const auto index : bucket.spans)
            weights[index] =
                padded[row++].narrow(1, 0, plan.spans()[index].queries).narrow(2, 0, plan.spans()[index].keys);
    }
    return weights;
}

Tensor largestWeights(const AttentionInputs& projected, const AttentionPlan& plan, const Tensor& isCounted) {
    const auto inputs = prepared(projected, plan.options());
    const auto& padding = plan.padding(inputs.query.device());
    std::vector<Tensor> largest;
    for (const auto& bucket : padding.buckets) {
        const auto counted = gatherHeads(isCounted.unsqueeze(1), bucket.keyRows, 1).transpose(2, 3);
        largest.push_back((weightsOf(bucket, inputs) * counted).amax(3).transpose(1, 2).flatten(0, 1));
    }
    return at::cat(largest).index_select(0, padding.paddedRows);
}

} // namespace headscope
