#include "engine/model/attention/attentionkernel.h"

#include "engine/model/kernels/transposition.h"
#include "engine/model/kernels/vectorloops.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

// Weights are made for a block of queries at a time, so memory is linear in the length.

namespace headscope::kernels {
namespace {

// A matrix product is done in tiles that fit the vector registers.
constexpr Index tileRows = 4;
constexpr Index tileColumns = 16;
/// So many rows of the right factor stay in the first-level cache while all rows of the left pass.
constexpr Index blockDepth = 128;
constexpr Index blockQueries = 32;

struct Narrow {
    using Vector = float __attribute__((vector_size(32), aligned(4), may_alias));
};

struct Wide {
    using Vector = float __attribute__((vector_size(64), aligned(4), may_alias));
};

/// Part of a matrix, or of its transpose.
struct Strided {
    const float* data;
    Index rows;
    Index columns;
    Index rowStep;
    Index columnStep = 1;

    Strided transposed() const { return {data, columns, rows, columnStep, rowStep}; }
    Strided part(Index firstRow, Index count) const {
        return {data + firstRow * rowStep, count, columns, rowStep, columnStep};
    }
};

/// Working memory whose rows are whole tiles long.
struct Tiled {
    float* data;
    Index stride;

    float* operator[](Index row) const { return data + row * stride; }
    Tiled from(Index row, Index column = 0) const { return {data + row * stride + column, stride}; }
    Strided view(Index rows, Index columns) const { return {data, rows, columns, stride}; }
};

/// Long rows get a tile more, or they would all fall into the same sets of the cache.
Index strideFor(Index columns) {
    const Index whole = roundUp(columns, tileColumns);
    return whole % 256 == 0 ? whole + tileColumns : whole;
}

float* scratch(Index size) {
    thread_local std::vector<float> buffer;
    if (std::ssize(buffer) < size)
        buffer.resize(size);
    return buffer.data();
}

/// Matrices of these rows and columns, which last until the thread next asks for working memory.
template <std::size_t count>
std::array<Tiled, count> scratchMatrices(const std::array<Index, 2> (&shapes)[count]) {
    Index size = 0;
    for (const auto& [rows, columns] : shapes)
        size += rows * strideFor(columns);
    float* next = scratch(size);
    std::array<Tiled, count> matrices{};
    for (std::size_t index = 0; index < count; ++index) {
        matrices[index] = {next, strideFor(shapes[index][1])};
        next += shapes[index][0] * matrices[index].stride;
    }
    return matrices;
}

void copy(const Strided& from, const Tiled& to) {
    if (from.columns % tileColumns != 0)
        for (Index row = 0; row < from.rows; ++row)
            std::fill_n(to[row] + from.columns / tileColumns * tileColumns, tileColumns, 0.0F);
    if (from.columnStep != 1)
        transpose(from.data, from.columnStep, from.columns, from.rows, to.data, to.stride);
    else
        for (Index row = 0; row < from.rows; ++row)
            std::copy_n(from.data + row * from.rowStep, from.columns, to[row]);
}

/// Two vectors' worth of the product's columns.
template <typename Isa>
void multiplyColumns(const Strided& left, const Tiled& right, const Tiled& product, bool adds) {
    using Vector = typename Isa::Vector;
    for (Index first = 0; first < left.rows; first += tileRows) {
        std::array<const float*, tileRows> rows{};
        // A short last tile repeats its last row.
        for (Index row = 0; row < tileRows; ++row)
            rows[row] = left.data + std::min(first + row, left.rows - 1) * left.rowStep;
        Vector low[tileRows] = {}, high[tileRows] = {};
        for (Index step = 0; step < left.columns; ++step) {
            const auto* factors = reinterpret_cast<const Vector*>(right[step]);
#pragma GCC unroll 4
            for (Index row = 0; row < tileRows; ++row) {
                low[row] += rows[row][step * left.columnStep] * factors[0];
                high[row] += rows[row][step * left.columnStep] * factors[1];
            }
        }
#pragma GCC unroll 4
        for (Index row = 0; row < tileRows; ++row) {
            if (first + row >= left.rows)
                break;
            auto* sums = reinterpret_cast<Vector*>(product[first + row]);
            sums[0] = adds ? sums[0] + low[row] : low[row];
            sums[1] = adds ? sums[1] + high[row] : high[row];
        }
    }
}

bool hasWideVectors() {
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx512f");
#else
    return false;
#endif
}

/// Sets or adds to so many columns of the product, and to the rest of their last tile.
void multiply(const Strided& left, const Tiled& right, Index columns, const Tiled& product, bool adds = false) {
    for (Index first = 0; first < left.columns; first += blockDepth, adds = true) {
        const auto block = left.transposed().part(first, std::min(blockDepth, left.columns - first)).transposed();
        Index column = 0;
        for (; hasWideVectors() && column + tileColumns < columns; column += 2 * tileColumns)
            multiplyColumns<Wide>(block, right.from(first, column), product.from(0, column), adds);
        for (; column < columns; column += tileColumns)
            multiplyColumns<Narrow>(block, right.from(first, column), product.from(0, column), adds);
    }
}

void addPositionBias(const Attention& problem, Index head, Index position, float* scores, Index first, Index end) {
    const float* bias = problem.positionBias[head] + problem.biasReach;
    const Index firstNear = std::clamp(position - problem.biasReach, first, end);
    const Index endNear = std::clamp(position + problem.biasReach, first, end);
    for (Index key = first; key < firstNear; ++key)
        scores[key] += bias[-problem.biasReach];
#pragma omp simd
    for (Index key = firstNear; key < endNear; ++key)
        scores[key] += bias[key - position];
    for (Index key = endNear; key < end; ++key)
        scores[key] += bias[problem.biasReach];
}

/// Turns one query's dot products into weights, and zeroes those of the keys that it cannot see. It works on whole
/// tiles, since in a short sentence the rest of a vector would take longer than all before it.
void softmax(const Attention& problem, Index head, Index position, float* scores, Index keys) {
    const auto first = static_cast<int>(std::max<Index>(0, position - problem.reach));
    const auto end = static_cast<int>(problem.isCausal ? position + 1 : std::min(keys, position + problem.reach + 1));
    const auto padded = static_cast<int>(roundUp(keys, tileColumns));
    const float scale = problem.scale;
#pragma omp simd
    for (int key = 0; key < padded; ++key)
        scores[key] = key >= first && key < end ? scores[key] * scale : -INFINITY;
    if (problem.positionBias.data)
        addPositionBias(problem, head, position, scores, first, end);
    Lanes tops = lanesAt(scores);
    for (Index key = lanes; key < padded; key += lanes)
        tops = lanesAt(scores + key) > tops ? lanesAt(scores + key) : tops;
    const float top = largestLane(tops);
#pragma omp simd
    for (int key = 0; key < padded; ++key)
        scores[key] = expOfNegative(scores[key] - top);
    Lanes totals{};
    for (Index key = 0; key < padded; key += lanes)
        totals += lanesAt(scores + key);
    const float share = 1 / sumOfLanes(totals);
#pragma omp simd
    for (int key = 0; key < padded; ++key)
        scores[key] *= share;
}

/// Turns the gradient of one query's weights into that of its dot products.
void softmaxBackward(const Attention& problem, float* biasGradient, Index position, const float* weights,
                     float* gradient, Index keys) {
    float mean = 0;
#pragma omp simd reduction(+ : mean)
    for (Index key = 0; key < keys; ++key)
        mean += weights[key] * gradient[key];
    for (Index key = 0; biasGradient && key < keys; ++key)
        biasGradient[problem.biasReach + std::clamp(key - position, -problem.biasReach, problem.biasReach)] +=
            weights[key] * (gradient[key] - mean);
#pragma omp simd
    for (Index key = 0; key < keys; ++key)
        gradient[key] = weights[key] * (gradient[key] - mean) * problem.scale;
}

/// The weighted sum of `count` rows of that size.
template <typename Element>
void mix(const float* weights, Index count, const RowsOf<Element>& rows, Index size, float* output) {
    constexpr Index vectors = 8;
    Index first = 0;
    for (; first + vectors * lanes <= size; first += vectors * lanes) {
        Lanes sums[vectors] = {};
        for (Index row = 0; row < count; ++row) {
#pragma GCC unroll 8
            for (Index vector = 0; vector < vectors; ++vector)
                addProduct(sums[vector], weights[row], rows[row] + first + vector * lanes);
        }
#pragma GCC unroll 8
        for (Index vector = 0; vector < vectors; ++vector)
            *reinterpret_cast<Lanes*>(output + first + vector * lanes) = sums[vector];
    }
    std::fill(output + first, output + size, 0.0F);
    for (Index row = 0; first < size && row < count; ++row)
#pragma omp simd
        for (Index feature = first; feature < size; ++feature)
            output[feature] += weights[row] * asFloat(rows[row][feature]);
}

template <typename Element>
void prefetch(const Element* first, Index count) {
    for (Index index = 0; index < count; index += cacheLine / Index{sizeof(Element)})
        __builtin_prefetch(first + index, 0, 2);
}

/// Where the keys and the values that a head reads begin in their rows.
Index sharedOffset(const Attention& problem, Index head) {
    return (problem.keyValueOfHead ? problem.keyValueOfHead[head] : head) * problem.headSize;
}

/// A decoding step is bound by memory, so keys and values are fetched once, in the order in which they lie.
template <typename Element>
void attendOneQuery(const Attention& problem, const RowsOf<Element>& keyRows, const RowsOf<Element>& valueRows,
                    const AttentionSpan& span, Index index, Index firstHead, Index endHead) {
    constexpr Index keysAhead = 8 / sizeof(Element);
    const Index size = problem.headSize;
    const Index position = span.position + index;
    const Index keys = problem.isCausal ? position + 1 : span.keys;
    const auto [weights] = scratchMatrices({{problem.heads, keys}});
    const float* query = problem.query[span.firstQuery + index];
    for (Index key = 0; index == 0 && key < std::min(keysAhead, keys); ++key)
        for (Index head = firstHead; head < endHead; ++head)
            prefetch(keyRows[span.firstKey + key] + sharedOffset(problem, head), size);
    for (Index key = 0; key < keys; ++key) {
        const auto* row = keyRows[span.firstKey + key];
        const auto* upcoming = keyRows[span.firstKey + std::min(key + keysAhead, keys - 1)];
        const auto* values = valueRows[span.firstKey + key];
        for (Index head = firstHead; head < endHead; ++head) {
            const Index offset = sharedOffset(problem, head);
            if (index == 0) {
                prefetch(upcoming + offset, size);
                prefetch(values + offset, size);
            }
            weights[head][key] = dot(query + head * size, row + offset, size);
        }
    }
    for (Index head = firstHead; head < endHead; ++head) {
        softmax(problem, head, position, weights[head], keys);
        mix<Element>(weights[head], keys, {valueRows[span.firstKey] + sharedOffset(problem, head), valueRows.stride},
                     size, problem.output + ((span.firstQuery + index) * problem.heads + head) * size);
    }
}

/// One head's share of a span.
struct HeadRows {
    HeadRows(const Attention& problem, const AttentionSpan& span, Index head)
        : query{problem.query[span.firstQuery] + head * problem.headSize, span.queries, problem.headSize,
                problem.query.stride},
          key{problem.key[span.firstKey] + sharedOffset(problem, head), span.keys, problem.headSize,
              problem.key.stride},
          value{problem.value[span.firstKey] + sharedOffset(problem, head), span.keys, problem.headSize,
                problem.value.stride} {}

    Strided query;
    Strided key;
    Strided value;
};

AttentionBlock blockAt(const Attention& problem, const AttentionSpan& span, Index firstQuery) {
    return span.block(firstQuery, blockQueries, problem.isCausal, problem.reach);
}

void computeWeights(const Attention& problem, Index head, const AttentionBlock& block, const Strided& query,
                    const Tiled& keysByFeature, const Tiled& weights) {
    multiply(query, keysByFeature.from(0, block.firstKey), block.keys, weights);
    for (Index row = 0; row < block.queries; ++row)
        softmax(problem, head, block.position + row, weights[row], block.keys);
}

void attendOneHead(const Attention& problem, const AttentionSpan& span, Index head) {
    const Index size = problem.headSize;
    const HeadRows rows(problem, span, head);
    const auto [keysByFeature, values, weights, mixed] =
        scratchMatrices({{size, span.keys}, {span.keys, size}, {blockQueries, span.keys}, {blockQueries, size}});
    copy(rows.key.transposed(), keysByFeature);
    copy(rows.value, values);
    for (Index first = 0; first < span.queries; first += blockQueries) {
        const auto block = blockAt(problem, span, first);
        computeWeights(problem, head, block, rows.query.part(first, block.queries), keysByFeature, weights);
        multiply(weights.view(block.queries, block.keys), values.from(block.firstKey), size, mixed);
        for (Index row = 0; row < block.queries; ++row)
            std::copy_n(mixed[row], size,
                        problem.output + ((span.firstQuery + first + row) * problem.heads + head) * size);
    }
}

} // namespace

FOR_EACH_CPU void attendBackward(const Attention& problem, const AttentionGradients& gradients,
                                 const AttentionSpan& span, Index head) {
    const Index size = problem.headSize;
    const HeadRows rows(problem, span, head);
    const Strided given{gradients.output[span.firstQuery] + head * size, span.queries, size, gradients.output.stride};
    const std::array<Index, 2> byFeature{size, span.keys}, byKey{span.keys, size}, pairs{blockQueries, span.keys};
    const auto [keysByFeature, valuesByFeature, keys, keySums, valueSums, weights, scores, spare] =
        scratchMatrices({byFeature, byFeature, byKey, byKey, byKey, pairs, pairs, {blockQueries, size}});
    copy(rows.key.transposed(), keysByFeature);
    copy(rows.value.transposed(), valuesByFeature);
    copy(rows.key, keys);
    std::fill(keySums.data, valueSums[span.keys], 0.0F);
    const auto addRows = [&](const Tiled& from, Index count, float* sums, Index firstRow) {
        for (Index row = 0; row < count; ++row) {
            float* sum = sums + ((firstRow + row) * problem.heads + head) * size;
            const float* addend = from[row];
#pragma omp simd
            for (Index feature = 0; feature < size; ++feature)
                sum[feature] += addend[feature];
        }
    };

    float* bias = gradients.positionBias ? gradients.positionBias + head * (2 * problem.biasReach + 1) : nullptr;
    for (Index first = 0; first < span.queries; first += blockQueries) {
        const auto block = blockAt(problem, span, first);
        const auto query = rows.query.part(first, block.queries);
        const auto output = given.part(first, block.queries);
        computeWeights(problem, head, block, query, keysByFeature, weights);
        multiply(output, valuesByFeature.from(0, block.firstKey), block.keys, scores);
        for (Index row = 0; row < block.queries; ++row)
            softmaxBackward(problem, bias, block.position + row, weights[row], scores[row], block.keys);

        const auto byQuery = scores.view(block.queries, block.keys);
        multiply(byQuery, keys.from(block.firstKey), size, spare);
        addRows(spare, block.queries, gradients.query, span.firstQuery + first);
        copy(query, spare);
        multiply(byQuery.transposed(), spare, size, keySums.from(block.firstKey), true);
        copy(output, spare);
        multiply(weights.view(block.queries, block.keys).transposed(), spare, size, valueSums.from(block.firstKey),
                 true);
    }
    addRows(keySums, span.keys, gradients.key, span.firstKey);
    addRows(valueSums, span.keys, gradients.value, span.firstKey);
}

FOR_EACH_CPU void attend(const Attention& problem, const AttentionSpan& span, Index firstHead, Index endHead) {
    if (span.queries == 1 || problem.isStepwise) {
        for (Index query = 0; query < span.queries; ++query) {
            if (problem.halfKey.data)
                attendOneQuery(problem, problem.halfKey, problem.halfValue, span, query, firstHead, endHead);
            else
                attendOneQuery(problem, problem.key, problem.value, span, query, firstHead, endHead);
        }
        return;
    }
    for (Index head = firstHead; head < endHead; ++head)
        attendOneHead(problem, span, head);
}

} // namespace headscope::kernels
