#include "engine/model/attention/attentionplan.h"

#include "engine/model/kernels/vectorloops.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <numeric>
#include <torch/csrc/autograd/custom_function.h>

namespace headscope {
namespace {

using Bucket = AttentionPlan::Bucket;

/// A bucket may waste this many query-key pairs on padding, plus as many as it uses, before another is opened.
constexpr std::int64_t freePadding = 4096;
/// These bound a mask that has an entry for each pair.
constexpr std::int64_t mostMaskedQueries = 512;
constexpr std::int64_t mostMaskedPairs = 1 << 22;
constexpr float hidden = -std::numeric_limits<float>::infinity();

class LayoutBuilder {
public:
    LayoutBuilder(const AttentionPlan& plan, AttentionPlan::Purpose purpose, const Tensor& like)
        : m_plan(plan), m_spans(plan.spans()), m_options(plan.options()), m_type(like.scalar_type()),
          m_device(like.device()) {
        const auto needsMask = [this](const AttentionSpan& span) {
            return span.keys - 1 > m_options.reach || (m_options.isCausal && span.position > 0);
        };
        m_masksPairs = purpose == AttentionPlan::Purpose::Weights || m_options.positionBias.defined() ||
                       std::ranges::any_of(m_spans, needsMask);
    }

    AttentionPlan::Layout build() const {
        AttentionPlan::Layout layout{buckets()};
        const bool movesQueries =
            moves(layout.buckets, &AttentionSpan::firstQuery, &AttentionSpan::queries, &Bucket::queries);
        const bool movesKeys = moves(layout.buckets, &AttentionSpan::firstKey, &AttentionSpan::keys, &Bucket::keys);
        std::vector<Tensor> queryRows, keyRows;
        for (auto& bucket : layout.buckets) {
            const auto table = tableOf(bucket);
            // Padding repeats the last real row, because unwritten rows of a KV cache may hold anything.
            const auto queries = upTo(bucket.queries).minimum(table.lastQuery);
            if (movesQueries)
                queryRows.push_back((table.firstQuery + queries).flatten());
            if (movesKeys)
                keyRows.push_back((table.firstKey + upTo(bucket.keys).minimum(table.lastKey)).flatten());
            bucket.parts = isLong(bucket.spans.front()) ? partsOfLongSpan(m_spans[bucket.spans.front()])
                                                        : std::vector{wholePart(bucket, table, queries)};
        }
        if (movesQueries) {
            layout.queryRows = at::cat(queryRows);
            layout.paddedRows = paddedRowsOf(layout.buckets);
        }
        if (movesKeys)
            layout.keyRows = at::cat(keyRows);
        if (std::ranges::all_of(m_spans, [](const auto& span) {
                return span.firstKey == span.firstQuery && span.keys == span.queries;
            }))
            layout.paddedKeyRows = layout.paddedRows;
        return layout;
    }

private:
    /// A bucket's spans on the device, each field as [spans, 1].
    struct Table {
        Tensor firstQuery, lastQuery, firstKey, lastKey, position;
    };

    Tensor upTo(std::int64_t end) const { return at::arange(end, at::TensorOptions(at::kLong).device(m_device)); }
    bool isLong(std::size_t span) const { return m_masksPairs && m_spans[span].queries > mostMaskedQueries; }

    std::vector<Bucket> buckets() const {
        const auto area = [this](std::size_t span) { return m_spans[span].queries * m_spans[span].keys; };
        std::vector<std::size_t> order(m_spans.size());
        std::iota(order.begin(), order.end(), 0);
        std::ranges::stable_sort(order, std::greater(), area);
        const auto takes = [&](const Bucket& bucket, std::size_t span) {
            const auto pairs = (std::ssize(bucket.spans) + 1) * std::max(bucket.queries, m_spans[span].queries) *
                               std::max(bucket.keys, m_spans[span].keys);
            return !isLong(span) && !isLong(bucket.spans.front()) && (!m_masksPairs || pairs <= mostMaskedPairs) &&
                   area(bucket.spans.front()) <= 2 * area(span) + freePadding;
        };
        std::vector<Bucket> all;
        for (const auto span : order) {
            auto& bucket = !all.empty() && takes(all.back(), span) ? all.back() : all.emplace_back();
            bucket.spans.push_back(span);
            bucket.queries = std::max(bucket.queries, m_spans[span].queries);
            bucket.keys = std::max(bucket.keys, m_spans[span].keys);
        }
        return all;
    }

    bool moves(const std::vector<Bucket>& all, std::int64_t AttentionSpan::*first, std::int64_t AttentionSpan::*count,
               std::int64_t Bucket::*padded) const {
        std::int64_t next = 0;
        for (const auto& bucket : all)
            for (const auto span : bucket.spans)
                if (m_spans[span].*first != std::exchange(next, next + bucket.*padded) ||
                    m_spans[span].*count != bucket.*padded)
                    return true;
        return false;
    }

    Table tableOf(const Bucket& bucket) const {
        std::vector<std::int64_t> fields;
        for (const auto index : bucket.spans) {
            const auto& span = m_spans[index];
            fields.insert(fields.end(),
                          {span.firstQuery, span.queries - 1, span.firstKey, span.keys - 1, span.position});
        }
        const auto columns = indexTensor(fields, m_device).view({std::ssize(bucket.spans), -1}).split(1, 1);
        return {columns[0], columns[1], columns[2], columns[3], columns[4]};
    }

    Tensor paddedRowsOf(const std::vector<Bucket>& all) const {
        std::vector<std::int64_t> rows(m_spans.back().firstQuery + m_spans.back().queries);
        std::int64_t next = 0;
        for (const auto& bucket : all) {
            for (const auto span : bucket.spans) {
                const auto first = rows.begin() + m_spans[span].firstQuery;
                std::iota(first, first + m_spans[span].queries, std::exchange(next, next + bucket.queries));
            }
        }
        return indexTensor(rows, m_device);
    }

    AttentionPlan::Part wholePart(const Bucket& bucket, const Table& table, const Tensor& queries) const {
        const AttentionBlock block{0, bucket.queries, 0, bucket.keys};
        const auto isWhole = [&](std::size_t span) { return m_spans[span].keys == bucket.keys; };
        // No real query sees the padding after it.
        if (!m_masksPairs && (m_options.isCausal || std::ranges::all_of(bucket.spans, isWhole)))
            return {block, {}, m_options.isCausal};
        // A fused kernel would copy a mask whose rows are not aligned, in every layer.
        const auto keys = upTo(kernels::roundUp(bucket.keys, AttentionBlock::alignment));
        const auto isPadding = (keys > table.lastKey).view({std::ssize(bucket.spans), 1, 1, -1});
        const auto mask = m_masksPairs ? m_plan.maskAt(keys - (table.position + queries).unsqueeze(2)).transpose(0, 1)
                                       : isPadding.new_zeros(isPadding.sizes(), at::kFloat);
        return {block, mask.masked_fill(isPadding, hidden).to(m_type).contiguous().narrow(3, 0, bucket.keys)};
    }

    /// A mask depends on distances alone, so those of all blocks are windows onto one strip.
    std::vector<AttentionPlan::Part> partsOfLongSpan(const AttentionSpan& span) const {
        const auto origin = span.position + kernels::roundUp(span.queries, AttentionBlock::alignment);
        const auto columns = upTo(kernels::roundUp(origin + span.keys, AttentionBlock::alignment)) - origin;
        const auto strip = m_plan.maskAt(columns - upTo(mostMaskedQueries).unsqueeze(1)).to(m_type).unsqueeze(0);
        std::vector<AttentionPlan::Part> parts;
        for (std::int64_t first = 0; first < span.queries; first += mostMaskedQueries) {
            const auto block = span.block(first, mostMaskedQueries, m_options.isCausal, m_options.reach);
            parts.push_back({block, strip.narrow(2, 0, block.queries).narrow(3, origin - block.position, block.keys)});
        }
        return parts;
    }

    const AttentionPlan& m_plan;
    const std::vector<AttentionSpan>& m_spans;
    const AttentionPlan::Options& m_options;
    at::ScalarType m_type;
    at::Device m_device;
    bool m_masksPairs = false;
};

/// From packed rows to padded ones, or back. Padding has no gradient, so each row's is only copied. index_select would
/// sum them, with atomic additions that a GPU is slow at.
struct Repacking : torch::autograd::Function<Repacking> {
    using Context = torch::autograd::AutogradContext;
    using Tensors = torch::autograd::variable_list;

    /// Without `packedRows`, it packs.
    static Tensor forward(Context* context, const Tensor& rows, const Tensor* paddedRows, const Tensor* packedRows) {
        context->saved_data["padded"] = *paddedRows;
        context->saved_data["count"] = packedRows ? 0 : rows.size(0);
        return rows.index_select(0, packedRows ? *packedRows : *paddedRows);
    }

    static Tensors backward(Context* context, const Tensors& gradients) {
        const auto& gradient = gradients[0];
        const auto padded = context->saved_data["padded"].toTensor();
        const auto count = context->saved_data["count"].toInt();
        return {count == 0 ? gradient.index_select(0, padded)
                           : gradient.new_zeros({count, gradient.size(1)}).index_copy_(0, padded, gradient),
                {},
                {}};
    }
};

/// `paddedRows` is the reverse of `rows`, if they have one.
std::vector<Tensor> byBucket(const Tensor& packed, const Tensor& rows, const Tensor& paddedRows,
                             const std::vector<Bucket>& buckets, std::int64_t Bucket::*length, std::int64_t size) {
    std::vector<std::int64_t> counts;
    counts.reserve(buckets.size() + 1);
    for (const auto& bucket : buckets)
        counts.push_back(std::ssize(bucket.spans) * bucket.*length);
    const bool isReversible = paddedRows.defined() && paddedRows.size(0) == packed.size(0);
    const auto padded = !rows.defined()                          ? packed
                        : isReversible && packed.requires_grad() ? Repacking::apply(packed, &paddedRows, &rows)
                                                                 : packed.index_select(0, rows);
    // A KV cache has more rows than are read.
    if (const auto rest = padded.size(0) - std::reduce(counts.begin(), counts.end()); rest > 0)
        counts.push_back(rest);
    auto parts = counts.size() == 1 ? std::vector{padded} : padded.split_with_sizes(counts);
    parts.resize(buckets.size());
    for (std::size_t index = 0; index < parts.size(); ++index)
        parts[index] =
            parts[index]
                .view({std::ssize(buckets[index].spans), buckets[index].*length, packed.size(1) / size, size})
                .transpose(1, 2);
    return parts;
}

} // namespace

std::vector<Tensor> AttentionPlan::Layout::queriesOf(const Tensor& packed, std::int64_t size) const {
    return byBucket(packed, queryRows, paddedRows, buckets, &Bucket::queries, size);
}

std::vector<Tensor> AttentionPlan::Layout::keysOf(const Tensor& packed, std::int64_t size) const {
    return byBucket(packed, keyRows, paddedKeyRows, buckets, &Bucket::keys, size);
}

Tensor AttentionPlan::Layout::packed(std::vector<Tensor> parts) const {
    for (auto& part : parts)
        part = part.transpose(1, 2).flatten(2).flatten(0, 1);
    auto padded = parts.size() == 1 ? parts.front() : at::cat(parts);
    if (!paddedRows.defined())
        return padded;
    return padded.requires_grad() ? Repacking::apply(padded, &paddedRows, static_cast<const Tensor*>(nullptr))
                                  : padded.index_select(0, paddedRows);
}

const AttentionPlan::Layout& AttentionPlan::layout(Purpose purpose, const Tensor& like) const {
    const std::pair key(purpose, like.scalar_type());
    if (!m_layouts.contains(key))
        m_layouts.emplace(key, LayoutBuilder(*this, purpose, like).build());
    return m_layouts.at(key);
}

Tensor AttentionPlan::maskAt(const Tensor& distances) const {
    const auto isHidden = (distances > (m_options.isCausal ? 0 : m_options.reach)) | (distances < -m_options.reach);
    const auto& table = m_options.positionBias;
    if (!table.defined())
        return distances.new_zeros(distances.sizes(), at::kFloat).masked_fill_(isHidden, hidden).unsqueeze(0);
    const auto reach = table.size(1) / 2;
    return table.index_select(1, distances.clamp(-reach, reach).flatten() + reach)
        .unflatten(1, distances.sizes())
        .masked_fill(isHidden, hidden);
}

} // namespace headscope
