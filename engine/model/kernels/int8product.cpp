#include "engine/model/kernels/int8product.h"

#include "engine/model/kernels/vectorloops.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace headscope::kernels {
namespace {

constexpr Index blockRows = 144;
constexpr Index widePanel = 64;
constexpr Index narrowPanel = 16;

#if defined(__x86_64__)

// Each of these adds to every 32-bit sum the products of its group of weights with a word of inputs.

using Word = std::int32_t __attribute__((may_alias));
using Sums256 = std::int32_t __attribute__((vector_size(32)));
using Sums512 = std::int32_t __attribute__((vector_size(64)));

struct Avx512Vnni {
    using Vector = Sums512;
    using Weights = __m512i;
    static constexpr Index width = widePanel, vectors = 4, rows = 6;

    COMPILE_FOR("avx512f,avx512vnni") static void add(Vector& sums, const Weights& weights, Word inputs) {
        sums = Vector(_mm512_dpbusd_epi32(__m512i(sums), weights, _mm512_set1_epi32(inputs)));
    }
};

struct AvxVnni {
    using Vector = Sums256;
    using Weights = __m256i;
    static constexpr Index width = narrowPanel, vectors = 2, rows = 6;

    COMPILE_FOR("avx2,avxvnni") static void add(Vector& sums, const Weights& weights, Word inputs) {
        sums = Vector(_mm256_dpbusd_avx_epi32(__m256i(sums), weights, _mm256_set1_epi32(inputs)));
    }
};

struct Avx512 {
    using Vector = Sums512;
    using Weights = __m256i;
    static constexpr Index width = widePanel, vectors = 4, rows = 6;

    COMPILE_FOR("avx512f,avx512bw") static void add(Vector& sums, const Weights& weights, Word inputs) {
        sums += Vector(_mm512_madd_epi16(_mm512_cvtepu8_epi16(weights), _mm512_set1_epi32(inputs)));
    }
};

struct Avx2 {
    using Vector = Sums256;
    using Weights = __m128i;
    static constexpr Index width = narrowPanel, vectors = 2, rows = 5;

    COMPILE_FOR("avx2") static void add(Vector& sums, const Weights& weights, Word inputs) {
        sums += Vector(_mm256_madd_epi16(_mm256_cvtepu8_epi16(weights), _mm256_set1_epi32(inputs)));
    }
};

template <typename Isa>
constexpr Index groupBytes = Isa::vectors * sizeof(typename Isa::Weights);
/// Of the next panel, with each group of this one.
template <typename Isa>
constexpr Index fetchedBytes = std::min(groupBytes<Isa>, cacheLine);

float sigmoid(float x) {
    const float power = expOfNegative(-std::abs(x));
    return (x < 0 ? power : 1) / (1 + power);
}

/// x * sigmoid(x * (a + b x² + c x⁴)), which is SiLU and GELU's tanh form, and comes within 3e-5 of GELU itself.
void gate(float* values, Index count, float a, float b, float c) {
    constexpr float saturated = 36;
#pragma omp simd
    for (Index index = 0; index < count; ++index) {
        const float x = values[index];
        const float square = x * x < saturated ? x * x : saturated;
        values[index] = x * sigmoid(x * (a + square * (b + square * c)));
    }
}

void activate(Activation activation, float* values, Index count) {
    switch (activation) {
    case Activation::Gelu: return gate(values, count, 1.59501577F, 0.0740112908F, -0.000703033643F);
    case Activation::GeluTanh: return gate(values, count, 1.59576912F, 0.0713548163F, 0);
    case Activation::Silu: return gate(values, count, 1, 0, 0);
    case Activation::Relu:
#pragma omp simd
        for (Index index = 0; index < count; ++index)
            values[index] = values[index] < 0 ? 0 : values[index];
        return;
    case Activation::Tanh: std::transform(values, values + count, values, [](float x) { return std::tanh(x); });
    }
}

struct Tile {
    Index firstRow;
    Index rows;
    Index firstOutput;
    const std::uint8_t* panel;
    /// A part of the next panel, fetched meanwhile.
    const std::uint8_t* upcoming;
};

template <typename Isa, Index height>
void sumTile(const Int8Product& product, const Tile& tile, std::int32_t* results) {
    if constexpr (height > 1) {
        if (tile.rows < height)
            return sumTile<Isa, height - 1>(product, tile, results);
    }
    using Vector = typename Isa::Vector;
    Vector sums[height][Isa::vectors] = {};
    const auto* input = static_cast<const Word*>(product.input) + tile.firstRow * product.groups;
    const auto* weights = reinterpret_cast<const typename Isa::Weights*>(tile.panel);
    for (Index group = 0; group < product.groups; ++group, weights += Isa::vectors) {
        __builtin_prefetch(tile.upcoming + group * fetchedBytes<Isa>, 0, 2);
#pragma GCC unroll 6
        for (Index row = 0; row < height; ++row) {
#pragma GCC unroll 4
            for (Index vector = 0; vector < Isa::vectors; ++vector)
                Isa::add(sums[row][vector], weights[vector], input[row * product.groups + group]);
        }
    }
#pragma GCC unroll 24
    for (Index cell = 0; cell < height * Isa::vectors; ++cell)
        std::memcpy(results + cell * (Isa::width / Isa::vectors), &sums[cell / Isa::vectors][cell % Isa::vectors],
                    sizeof(Vector));
}

template <typename Isa>
void storeTile(const Int8Product& product, const Tile& tile, const std::int32_t* sums) {
    const Index columns = std::min(Isa::width, product.outputs - tile.firstOutput);
    const float* scales = product.outputScales + tile.firstOutput;
    alignas(cacheLine) std::array<float, Isa::width> bias{};
    if (product.bias)
        std::copy_n(product.bias + tile.firstOutput, columns, bias.data());
    alignas(cacheLine) std::array<float, Isa::rows * Isa::width> values;
    for (Index row = 0; row < tile.rows; ++row) {
        const float scale = product.rowScales[tile.firstRow + row].scale;
        const auto excess = weightOffset * product.rowScales[tile.firstRow + row].sum;
#pragma omp simd
        for (Index column = 0; column < Isa::width; ++column)
            values[row * Isa::width + column] =
                static_cast<float>(sums[row * Isa::width + column] - excess) * scale * scales[column] + bias[column];
    }
    if (product.activation)
        activate(*product.activation, values.data(), tile.rows * Isa::width);
    static constexpr std::array<float, Isa::width> zeros{};
    for (Index row = 0; row < tile.rows; ++row) {
        float* output = product.output + (tile.firstRow + row) * product.outputs + tile.firstOutput;
        const float* addend =
            product.addend.data ? product.addend[tile.firstRow + row] + tile.firstOutput : zeros.data();
#pragma omp simd
        for (Index column = 0; column < columns; ++column)
            output[column] = values[row * Isa::width + column] + addend[column];
    }
}

template <typename Isa>
void multiplyParts(const Int8Product& product, Index firstPart, Index endPart) {
    const Index panels = divideUp(product.outputs, Isa::width);
    const Index panelBytes = product.groups * groupBytes<Isa>;
    // Blocks of equal height, so that threads with equally many parts have equally much to do.
    const Index height = roundUp(divideUp(product.rows, divideUp(product.rows, blockRows)), Isa::rows);
    alignas(cacheLine) std::array<std::int32_t, Isa::rows * Isa::width> sums;
    for (Index part = firstPart; part < endPart; ++part) {
        const Index firstRow = part / panels * height;
        const Index endRow = std::min(firstRow + height, product.rows);
        const auto* panel = product.panels + part % panels * panelBytes;
        const auto* next = product.panels + (part + 1) % panels * panelBytes;
        for (Index row = firstRow; row < endRow; row += Isa::rows) {
            const Index share = (row - firstRow) / Isa::rows % (groupBytes<Isa> / fetchedBytes<Isa>);
            const Tile tile{row, std::min(Isa::rows, endRow - row), part % panels * Isa::width, panel,
                            next + share * product.groups * fetchedBytes<Isa>};
            sumTile<Isa, Isa::rows>(product, tile, sums.data());
            storeTile<Isa>(product, tile, sums.data());
        }
    }
}

COMPILE_FOR("avx512f,avx512bw,avx512vnni,fma")
[[gnu::flatten]] void multiplyWithAvx512Vnni(const Int8Product& product, Index firstPart, Index endPart) {
    multiplyParts<Avx512Vnni>(product, firstPart, endPart);
}

COMPILE_FOR("avx512f,avx512bw,fma")
[[gnu::flatten]] void multiplyWithAvx512(const Int8Product& product, Index firstPart, Index endPart) {
    multiplyParts<Avx512>(product, firstPart, endPart);
}

COMPILE_FOR("avx2,avxvnni,fma")
[[gnu::flatten]] void multiplyWithAvxVnni(const Int8Product& product, Index firstPart, Index endPart) {
    multiplyParts<AvxVnni>(product, firstPart, endPart);
}

COMPILE_FOR("avx2,fma")
[[gnu::flatten]] void multiplyWithAvx2(const Int8Product& product, Index firstPart, Index endPart) {
    multiplyParts<Avx2>(product, firstPart, endPart);
}

#endif

template <typename Integer>
RowScale roundRow(const float* values, Index count, Integer* output) {
    // Compared as integers, NaN is the largest magnitude.
    std::int32_t top = 0;
#pragma omp simd reduction(max : top)
    for (Index index = 0; index < count; ++index) {
        const auto magnitude = std::bit_cast<std::int32_t>(values[index]) & 0x7fffffff;
        top = magnitude > top ? magnitude : top;
    }
    const float scale = std::bit_cast<float>(top) / 127;
    const float factor = std::isnormal(scale) ? 1 / scale : 0;
    std::int32_t sum = 0;
#pragma omp simd reduction(+ : sum)
    for (Index index = 0; index < count; ++index) {
        output[index] = static_cast<Integer>(std::bit_cast<std::int32_t>(values[index] * factor + rounder));
        sum += output[index];
    }
    std::fill(output + count, output + roundUp(count, sizeof(std::int32_t) / sizeof(Integer)), 0);
    return {scale, sum};
}

} // namespace

Index inputsPerGroup(InstructionSet instructions) {
    return instructions == InstructionSet::Avx2 || instructions == InstructionSet::Avx512 ? 2 : 4;
}

FOR_EACH_CPU RowScale quantise(const float* values, Index count, InstructionSet instructions, void* output) {
    return inputsPerGroup(instructions) == 2 ? roundRow(values, count, static_cast<std::int16_t*>(output))
                                             : roundRow(values, count, static_cast<std::int8_t*>(output));
}

Index int8PanelWidth(InstructionSet instructions) {
    return instructions >= InstructionSet::Avx512 ? widePanel : narrowPanel;
}

Index partCount(const Int8Product& product) {
    return divideUp(product.rows, blockRows) * divideUp(product.outputs, int8PanelWidth(product.instructions));
}

void multiply([[maybe_unused]] const Int8Product& product, [[maybe_unused]] Index firstPart,
              [[maybe_unused]] Index endPart) {
#if defined(__x86_64__)
    switch (product.instructions) {
    case InstructionSet::Avx512Vnni: return multiplyWithAvx512Vnni(product, firstPart, endPart);
    case InstructionSet::AvxVnni: return multiplyWithAvxVnni(product, firstPart, endPart);
    case InstructionSet::Avx512: return multiplyWithAvx512(product, firstPart, endPart);
    case InstructionSet::Avx2: return multiplyWithAvx2(product, firstPart, endPart);
    }
#endif
}

} // namespace headscope::kernels
