#pragma once

#include "engine/model/attention/attentionspan.h"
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
        /// Of each packed row's angles, [rows, 1, 2, frequencies]; undefined without rotary positions.
        /// The sines' first half is negated.
        Tensor cosines;
        Tensor sines;
        /// For decoding: on the CPU a query then gives the same bits, however many others its span has.
        bool isStepwise = false;
        /// The embeddings of the distances that occur, and [2 * longest - 1] their row by query position minus key
        /// position. Both may be undefined.
        Tensor distances;
        Tensor rowOfDistance;
    };

    /// What one call of an attention operator takes of a bucket.
    struct Part {
        AttentionBlock block;
        /// Added to the scores, [spans or 1, heads or 1, queries or 1, keys]: position bias, and -inf on hidden keys.
        /// May be undefined.
        Tensor mask;
        /// The operator is to hide later keys itself.
        bool isCausal = false;
    };

    /// Spans of similar length, padded to one shape. A long span that needs a mask stands alone, in several parts.
    struct Bucket {
        std::vector<std::size_t> spans;
        std::int64_t queries = 0;
        std::int64_t keys = 0;
        std::vector<Part> parts;
    };

    /// Its memory is linear in the number of tokens.
    struct Layout {
        std::vector<Bucket> buckets;
        /// The packed row of each padded query and key, and the reverse for queries. Undefined where no row moves.
        Tensor queryRows;
        Tensor keyRows;
        Tensor paddedRows;
        /// The same, where the keys are the queries' own rows.
        Tensor paddedKeyRows;

        /// From [rows, heads * size], for each bucket [spans, heads, positions, size].
        std::vector<Tensor> queriesOf(const Tensor& packed, std::int64_t size) const;
        std::vector<Tensor> keysOf(const Tensor& packed, std::int64_t size) const;
        /// From [spans, heads, queries, size] for each part in turn, [rows, heads * size].
        Tensor packed(std::vector<Tensor> parts) const;
    };

    enum class Purpose {
        /// Masks only where a fused kernel cannot do without.
        Fused,
        /// Every part has a mask, and so few pairs that its weights can be held.
        Weights
    };

    /// The spans' queries must tile the packed rows in order.
    AttentionPlan(std::vector<AttentionSpan> spans, Options options)
        : m_spans(std::move(spans)), m_options(std::move(options)) {}

    const std::vector<AttentionSpan>& spans() const { return m_spans; }
    const Options& options() const { return m_options; }
    /// With masks of the type of `like`, on its device. Built on first use; the CPU kernel needs none.
    const Layout& layout(Purpose purpose, const Tensor& like) const;
    /// [heads or 1, distances' shape]: what is added to the score of a key so many positions after its query.
    Tensor maskAt(const Tensor& distances) const;

private:
    std::vector<AttentionSpan> m_spans;
    Options m_options;
    mutable std::map<std::pair<Purpose, at::ScalarType>, Layout> m_layouts;
};

} // namespace headscope
