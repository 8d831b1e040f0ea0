#pragma once

#include "engine/model/attentionspan.h"
#include "engine/model/tensor.h"

namespace headscope {

/// Who attends to whom, and how. One plan serves many layers.
class AttentionPlan {
public:
    struct Options {
        bool isCausal = false;
        /// [heads, 2 * reach + 1], by key position minus query position, clamped to the reach. May be undefined.
        Tensor positionBias;
        /// The largest distance that a query sees.
        std::int64_t reach = std::numeric_limits<int>::max();
        /// Of each packed row's angles, [rows, 1, 2, head size / 2]; undefined without rotary positions.
        /// The sines' first half is negated.
        Tensor cosines;
        Tensor sines;
        /// For decoding: on the CPU a query then gives the same bits, however many others its span has.
        bool isStepwise = false;
    };

    /// Spans of similar length, padded to one shape.
    struct Bucket {
        std::vector<std::size_t> spans;
        Tensor queryRows; ///< [spans, queries]
        Tensor keyRows;   ///< [spans, keys]
        Tensor bias;      ///< [spans, heads or 1, queries, keys]: position bias, and -inf on hidden keys.
    };

    struct Padding {
        std::vector<Bucket> buckets;
        /// For each packed query, its row among all buckets' padded queries.
        Tensor paddedRows;
    };

    /// The spans' queries must tile the packed rows in order.
    AttentionPlan(std::vector<AttentionSpan> spans, Options options)
        : m_spans(std::move(spans)), m_options(std::move(options)) {}

    const std::vector<AttentionSpan>& spans() const { return m_spans; }
    const Options& options() const { return m_options; }
    /// Built on first use; the CPU kernel needs none.
    const Padding& padding(at::Device device) const;

private:
    Bucket pad(std::vector<std::size_t> spans, at::Device device) const;

    std::vector<AttentionSpan> m_spans;
    Options m_options;
    mutable Padding m_padding;
};

/// Each [rows, its heads * head size], and not yet rotated.
struct AttentionInputs {
    Tensor query;
    Tensor key;
    Tensor value;
    std::int64_t heads = 0;
    double scale = 1;
    /// For each head, which of the key's and the value's it reads. Undefined if each has its own.
    Tensor keyValueOfHead;
    /// For each head, its row of the plan's position bias. Undefined if the layer has a head for every row.
    Tensor biasRowOfHead;
};

/// The heads' outputs side by side, shaped like the query. Differentiable. Picks the faster of the two ways below.
Tensor attend(const AttentionInputs& inputs, const AttentionPlan& plan);
/// On any device.
Tensor attendInBuckets(const AttentionInputs& projected, const AttentionPlan& plan);
/// Reads the packed rows in place.
Tensor attendOnCpu(const AttentionInputs& projected, const AttentionPlan& plan);

/// For each span, its weights as [heads, queries, keys].
std::vector<Tensor> attentionWeights(const AttentionInputs& projected, const AttentionPlan& plan);
/// [queries, heads]: the largest weight on a key whose row has a 1 in `isCounted`.
Tensor largestWeights(const AttentionInputs& projected, const AttentionPlan& plan, const Tensor& isCounted);

} // namespace headscope
