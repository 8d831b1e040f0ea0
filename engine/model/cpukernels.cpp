#include "engine/model/cpukernels.h"

#include "engine/model/transposition.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <vector>

// One copy of a function per instruction set, chosen when the program starts.
#if defined(__x86_64__) && !defined(__clang__)
#define FOR_EACH_CPU __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#else
#define FOR_EACH_CPU
#endif

namespace headscope::kernels {
namespace {

using Index = std::int64_t;

// A matrix product is done in tiles that fit the vector registers.
constexpr Index tileRows = 4;
constexpr Index tileColumns = 16;

constexpr Index floatsPerCacheLine = 16;
constexpr Index lanes = 8;
using Lanes = float __attribute__((vector_size(lanes * sizeof(float)), aligned(4), may_alias));

const Lanes& lanesAt(const float* values) {
    return *reinterpret_cast<const Lanes*>(values);
}

Index roundUp(Index value, Index multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

/// exp(x) for x <= 0, to about one unit in the last place. Unlike std::exp, the compiler can vectorise it.
float expOfNegative(float x) {
    constexpr float log2OfE = 1.44269504F, ln2High = 0.693359375F, ln2Low = -2.12194440e-4F;
    // Adding this leaves the nearest integer in the low bits.
    constexpr float rounder = 12582912.0F;
    // Lower results are dropped: products with them would be denormal, which is very slow.
    constexpr float lowest = -60;
    const float shifted = x * log2OfE + rounder;
    const float exponent = shifted - rounder;
    const float r = x - exponent * ln2High - exponent * ln2Low;
    const float series =
        1 +
        r * (1 + r * (1.0F / 2 + r * (1.0F / 6 + r * (1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r / 5040))))));
    const auto power = std::bit_cast<float>((std::bit_cast<std::uint32_t>(shifted) + 127) << 23);
    const std::uint32_t keep = x < lowest ? 0 : ~0U;
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(series * power) & keep);
}

float largest(const float* values, Index count) {
    float top = values[0];
#pragma omp simd reduction(max : top)
    for (Index index = 0; index < count; ++index)
        top = values[index] > top ? values[index] : top;
    return top;
}

/// Turns one query's dot products into weights, and zeroes those of the keys that it cannot see.
void softmax(const Attention& problem, Index head, Index position, float* scores, Index keys) {
    const Index first = std::max<Index>(0, position - problem.reach);
    const Index visible = (problem.isCausal ? position + 1 : std::min(keys, position + problem.reach + 1)) - first;
    std::fill(scores, scores + first, 0.0F);
    std::fill(scores + first + visible, scores + keys, 0.0F);
    scores += first;
    position -= first;
#pragma omp simd
    for (Index key = 0; key < visible; ++key)
        scores[key] *= problem.scale;
    if (problem.positionBias.data) {
        const float* bias = problem.positionBias[head] + problem.biasReach;
        for (Index key = 0; key < visible; ++key)
            scores[key] += bias[std::clamp(key - position, -problem.biasReach, problem.biasReach)];
    }
    const float top = largest(scores, visible);
    float total = 0;
#pragma omp simd reduction(+ : total)
    for (Index key = 0; key < visible; ++key) {
        scores[key] = expOfNegative(scores[key] - top);
        total += scores[key];
    }
    const float share = 1 / total;
#pragma omp simd
    for (Index key = 0; key < visible; ++key)
        scores[key] *= share;
}

float dot(const float* left, const float* right, Index count) {
    Lanes low{}, high{};
    Index index = 0;
    for (; index + 2 * lanes <= count; index += 2 * lanes) {
        low += lanesAt(left + index) * lanesAt(right + index);
        high += lanesAt(left + index + lanes) * lanesAt(right + index + lanes);
    }
    low += high;
    low += __builtin_shufflevector(low, low, 4, 5, 6, 7, 0, 1, 2, 3);
    low += __builtin_shufflevector(low, low, 2, 3, 0, 1, 6, 7, 4, 5);
    float sum = low[0] + low[1];
    for (; index < count; ++index)
        sum += left[index] * right[index];
    return sum;
}

/// The weighted sum of `count` rows of that size.
void mix(const float* weights, Index count, const Rows& rows, Index size, float* output) {
    constexpr Index vectors = 8;
    Index first = 0;
    for (; first + vectors * lanes <= size; first += vectors * lanes) {
        Lanes sums[vectors] = {};
        for (Index row = 0; row < count; ++row) {
#pragma GCC unroll 8
            for (Index vector = 0; vector < vectors; ++vector)
                sums[vector] += weights[row] * lanesAt(rows[row] + first + vector * lanes);
        }
#pragma GCC unroll 8
        for (Index vector = 0; vector < vectors; ++vector)
            *reinterpret_cast<Lanes*>(output + first + vector * lanes) = sums[vector];
    }
    std::fill(output + first, output + size, 0.0F);
    for (Index row = 0; first < size && row < count; ++row)
#pragma omp simd
        for (Index feature = first; feature < size; ++feature)
            output[feature] += weights[row] * rows[row][feature];
}

/// product[tileRows, columns] = left[tileRows, depth] * right[depth, columns]; `columns` is whole tiles.
/// A row of `left` has its elements `leftStep` apart.
void multiplyTiles(const std::array<const float*, tileRows>& left, const Rows& right, Index depth, Index columns,
                   float* product, Index leftStep = 1) {
    for (Index column = 0; column < columns; column += tileColumns) {
        Lanes low[tileRows] = {}, high[tileRows] = {};
        for (Index step = 0; step < depth; ++step) {
            const Lanes rightLow = lanesAt(right[step] + column);
            const Lanes rightHigh = lanesAt(right[step] + column + lanes);
#pragma GCC unroll 4
            for (Index row = 0; row < tileRows; ++row) {
                low[row] += left[row][step * leftStep] * rightLow;
                high[row] += left[row][step * leftStep] * rightHigh;
            }
        }
#pragma GCC unroll 4
        for (Index row = 0; row < tileRows; ++row) {
            *reinterpret_cast<Lanes*>(product + row * columns + column) = low[row];
            *reinterpret_cast<Lanes*>(product + row * columns + column + lanes) = high[row];
        }
    }
}

float* scratch(Index size) {
    thread_local std::vector<float> buffer;
    if (std::ssize(buffer) < size)
        buffer.resize(size);
    return buffer.data();
}

void prefetch(const float* first, const float* end) {
    for (; first < end; first += floatsPerCacheLine)
        __builtin_prefetch(first, 0, 2);
}

/// A decoding step is bound by memory, so keys and values are fetched once, in the order in which they lie.
void attendOneQuery(const Attention& problem, const AttentionSpan& span, Index index, Index firstHead, Index endHead) {
    constexpr Index keysAhead = 2;
    const Index size = problem.headSize;
    const Index position = span.position + index;
    const Index keys = problem.isCausal ? position + 1 : span.keys;
    float* weights = scratch(problem.heads * keys);
    const float* query = problem.query[span.firstQuery + index];
    for (Index key = 0; key < keys; ++key) {
        const float* row = problem.key[span.firstKey + key];
        const float* upcoming = problem.key[span.firstKey + std::min(key + keysAhead, keys - 1)];
        const float* values = problem.value[span.firstKey + key];
        for (Index head = firstHead; head < endHead; ++head) {
            if (index == 0) {
                prefetch(upcoming + head * size, upcoming + (head + 1) * size);
                prefetch(values + head * size, values + (head + 1) * size);
            }
            weights[head * keys + key] = dot(query + head * size, row + head * size, size);
        }
    }
    for (Index head = firstHead; head < endHead; ++head) {
        softmax(problem, head, position, weights + head * keys, keys);
        mix(weights + head * keys, keys, {problem.value[span.firstKey] + head * size, problem.value.stride}, size,
            problem.output + ((span.firstQuery + index) * problem.heads + head) * size);
    }
}

void attendOneHead(const Attention& problem, const AttentionSpan& span, Index head) {
    const Index size = problem.headSize;
    const Index keyColumns = roundUp(span.keys, tileColumns);
    const Index valueColumns = roundUp(size, tileColumns);
    float* keysByFeature = scratch((size + tileRows) * keyColumns + (span.keys + tileRows) * valueColumns);
    float* values = keysByFeature + size * keyColumns;
    float* weights = values + span.keys * valueColumns;
    float* mixed = weights + tileRows * keyColumns;
    std::fill(keysByFeature, valueColumns == size ? values : weights, 0.0F);
    transpose(problem.key[span.firstKey] + head * size, problem.key.stride, span.keys, size, keysByFeature, keyColumns);
    for (Index key = 0; key < span.keys; ++key)
        std::copy_n(problem.value[span.firstKey + key] + head * size, size, values + key * valueColumns);

    for (Index first = 0; first < span.queries; first += tileRows) {
        const Index count = std::min(tileRows, span.queries - first);
        std::array<const float*, tileRows> queryRows{}, weightRows{};
        for (Index row = 0; row < tileRows; ++row) {
            // A short last tile repeats its last row.
            queryRows[row] = problem.query[span.firstQuery + first + std::min(row, count - 1)] + head * size;
            weightRows[row] = weights + std::min(row, count - 1) * keyColumns;
        }
        multiplyTiles(queryRows, {keysByFeature, keyColumns}, size, keyColumns, weights);
        for (Index row = 0; row < count; ++row)
            softmax(problem, head, span.position + first + row, weights + row * keyColumns, span.keys);
        multiplyTiles(weightRows, {values, valueColumns}, span.keys, valueColumns, mixed);
        for (Index row = 0; row < count; ++row)
            std::copy_n(mixed + row * valueColumns, size,
                        problem.output + ((span.firstQuery + first + row) * problem.heads + head) * size);
    }
}

/// Part of a matrix, or of its transpose.
struct Strided {
    const float* data;
    Index rows;
    Index columns;
    Index rowStep;
    Index columnStep = 1;

    Strided transposed() const { return {data, columns, rows, columnStep, rowStep}; }
};

/// Rows of the result are whole tiles long, and it has room for whole tiles of them. `spare` takes a copy of `right`.
void multiply(const Strided& left, const Strided& right, float* spare, float* result) {
    const Index columns = roundUp(right.columns, tileColumns);
    if (columns > right.columns)
        std::fill_n(spare, right.rows * columns, 0.0F);
    if (right.columnStep != 1)
        transpose(right.data, right.columnStep, right.columns, right.rows, spare, columns);
    else
        for (Index row = 0; row < right.rows; ++row)
            std::copy_n(right.data + row * right.rowStep, right.columns, spare + row * columns);
    for (Index first = 0; first < left.rows; first += tileRows) {
        std::array<const float*, tileRows> rows{};
        for (Index row = 0; row < tileRows; ++row)
            rows[row] = left.data + std::min(first + row, left.rows - 1) * left.rowStep;
        multiplyTiles(rows, {spare, columns}, left.columns, columns, result + first * columns, left.columnStep);
    }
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

} // namespace

FOR_EACH_CPU void attendBackward(const Attention& problem, const AttentionGradients& gradients,
                                 const AttentionSpan& span, Index head) {
    const Index size = problem.headSize;
    const auto partOf = [&](const Rows& rows, Index first, Index count) {
        return Strided{rows[first] + head * size, count, size, rows.stride};
    };
    const auto query = partOf(problem.query, span.firstQuery, span.queries);
    const auto output = partOf(gradients.output, span.firstQuery, span.queries);
    const auto key = partOf(problem.key, span.firstKey, span.keys);
    const Index keyColumns = roundUp(span.keys, tileColumns);
    const Index features = roundUp(size, tileColumns);
    const Index pairs = roundUp(span.queries, tileRows) * keyColumns;
    const Index part = std::max(roundUp(span.queries, tileRows), keyColumns) * features;
    float* weights = scratch(2 * pairs + 2 * part);
    float* scores = weights + pairs;
    float* spare = scores + pairs;
    float* product = spare + part;

    multiply(query, key.transposed(), spare, weights);
    multiply(output, partOf(problem.value, span.firstKey, span.keys).transposed(), spare, scores);
    float* bias = gradients.positionBias ? gradients.positionBias + head * (2 * problem.biasReach + 1) : nullptr;
    for (Index row = 0; row < span.queries; ++row) {
        softmax(problem, head, span.position + row, weights + row * keyColumns, span.keys);
        softmaxBackward(problem, bias, span.position + row, weights + row * keyColumns, scores + row * keyColumns,
                        span.keys);
    }
    const auto addProduct = [&](const Strided& left, const Strided& right, float* sums, Index firstRow) {
        multiply(left, right, spare, product);
        for (Index row = 0; row < left.rows; ++row) {
            float* sum = sums + ((firstRow + row) * problem.heads + head) * size;
#pragma omp simd
            for (Index feature = 0; feature < size; ++feature)
                sum[feature] += product[row * features + feature];
        }
    };
    const Strided byQuery{scores, span.queries, span.keys, keyColumns};
    addProduct(byQuery, key, gradients.query, span.firstQuery);
    addProduct(byQuery.transposed(), query, gradients.key, span.firstKey);
    addProduct(Strided{weights, span.queries, span.keys, keyColumns}.transposed(), output, gradients.value,
               span.firstKey);
}

FOR_EACH_CPU void attend(const Attention& problem, const AttentionSpan& span, Index firstHead, Index endHead) {
    if (span.queries == 1 || problem.isStepwise) {
        for (Index query = 0; query < span.queries; ++query)
            attendOneQuery(problem, span, query, firstHead, endHead);
        return;
    }
    for (Index head = firstHead; head < endHead; ++head)
        attendOneHead(problem, span, head);
}

FOR_EACH_CPU void normaliseByRootMeanSquare(const float* values, const float* weights, float epsilon, Index count,
                                            float* output) {
    const float scale = 1 / std::sqrt(dot(values, values, count) / static_cast<float>(count) + epsilon);
#pragma omp simd
    for (Index index = 0; index < count; ++index)
        output[index] = values[index] * scale * weights[index];
}

FOR_EACH_CPU Index argmax(const float* values, Index count) {
    constexpr Index blockSize = 1024;
    Index bestBlock = 0;
    float top = values[0];
    for (Index block = 0; block < count; block += blockSize) {
        if (const float candidate = largest(values + block, std::min(blockSize, count - block)); candidate > top) {
            top = candidate;
            bestBlock = block;
        }
    }
    return std::max_element(values + bestBlock, values + std::min(bestBlock + blockSize, count)) - values;
}

} // namespace headscope::kernels
