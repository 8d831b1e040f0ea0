#include "engine/model/kernels/panelproduct.h"

#include "engine/model/kernels/instructionsets.h"
#include "engine/model/kernels/transposition.h"
#include "engine/model/kernels/vectorloops.h"

#include <algorithm>
#include <array>

// A tile of rows times one panel is summed in registers, while a block of the panel's inputs and a block of rows stay
// in the second-level cache.

namespace headscope::kernels {
namespace {

constexpr Index tileRows = 6;
constexpr Index blockRows = 144;
constexpr Index blockInputs = 768;
/// How far ahead narrow panels are fetched.
constexpr Index narrowLead = 2048;

struct Avx512 {
    using Vector = float __attribute__((vector_size(64), aligned(4), may_alias));
    using Halves = std::uint16_t __attribute__((vector_size(32), aligned(2), may_alias));
    using Words = std::uint32_t __attribute__((vector_size(64)));
    static constexpr Index vectors = 4;
    static constexpr Index width = 64;
};

struct Avx2 {
    using Vector = float __attribute__((vector_size(32), aligned(4), may_alias));
    using Halves = std::uint16_t __attribute__((vector_size(16), aligned(2), may_alias));
    using Words = std::uint32_t __attribute__((vector_size(32)));
    static constexpr Index vectors = 2;
    static constexpr Index width = 16;
};

struct Tile {
    Index firstRow;
    Index firstInput;
    Index inputs;
    Index firstOutput;
    /// These count from the first weight.
    Index panel;
    /// A part of the next panel, fetched meanwhile.
    Index upcoming;
};

template <typename Isa>
[[gnu::always_inline]] inline void storeRow(const Product& product, const Tile& tile, Index row, const float* sums) {
    const Index columns = std::min(Isa::width, product.outputs - tile.firstOutput);
    static constexpr std::array<float, Isa::width> zeros{};
    float* output = product.output + row * product.outputs + tile.firstOutput;
    const float* bias = zeros.data();
    const float* addend = output;
    if (tile.firstInput == 0) {
        bias = product.bias ? product.bias + tile.firstOutput : zeros.data();
        addend = product.addend.data ? product.addend[row] + tile.firstOutput : zeros.data();
    }
#pragma omp simd
    for (Index column = 0; column < columns; ++column)
        output[column] = sums[column] + bias[column] + addend[column];
}

template <typename Isa, bool isNarrow, Index height>
[[gnu::always_inline]] inline void multiplyTile(const Product& product, const Tile& tile, Index rowsLeft) {
    if constexpr (height > 1) {
        if (rowsLeft < height)
            return multiplyTile<Isa, isNarrow, height - 1>(product, tile, rowsLeft);
    }
    using Vector = typename Isa::Vector;
    Vector sums[height][Isa::vectors] = {};
    const float* input = product.input[tile.firstRow] + tile.firstInput;
    for (Index step = 0, at = tile.panel; step < tile.inputs; ++step, at += Isa::width) {
        Vector weights[Isa::vectors];
#pragma GCC unroll 4
        for (Index vector = 0; vector < Isa::vectors; ++vector) {
            if constexpr (isNarrow) {
                const auto halves = reinterpret_cast<const typename Isa::Halves*>(product.narrowPanels + at)[vector];
                weights[vector] = Vector(__builtin_convertvector(halves, typename Isa::Words) << 16);
            } else {
                weights[vector] = reinterpret_cast<const Vector*>(product.panels + at)[vector];
            }
        }
        if constexpr (isNarrow) {
            for (Index ahead = 0; ahead < Isa::width; ahead += cacheLine / Index{sizeof(Bfloat)})
                __builtin_prefetch(product.narrowPanels + at + narrowLead + ahead, 0, 2);
        } else {
            __builtin_prefetch(product.panels + tile.upcoming + step * floatsPerCacheLine, 0, 2);
        }
#pragma GCC unroll 6
        for (Index row = 0; row < height; ++row) {
            const float factor = input[row * product.input.stride + step];
#pragma GCC unroll 4
            for (Index vector = 0; vector < Isa::vectors; ++vector)
                sums[row][vector] += factor * weights[vector];
        }
    }
    alignas(64) std::array<float, height * Isa::width> results;
#pragma GCC unroll 24
    for (Index cell = 0; cell < height * Isa::vectors; ++cell)
        reinterpret_cast<Vector*>(results.data())[cell] = sums[cell / Isa::vectors][cell % Isa::vectors];
    for (Index row = 0; row < height; ++row)
        storeRow<Isa>(product, tile, tile.firstRow + row, &results[row * Isa::width]);
}

template <typename Isa>
[[gnu::always_inline]] inline void multiplyParts(const Product& product, Index firstPart, Index endPart) {
    const Index panels = divideUp(product.outputs, Isa::width);
    // Blocks of equal height, so that threads with equally many parts have equally much to do.
    const Index height = divideUp(divideUp(product.rows, divideUp(product.rows, blockRows)), tileRows) * tileRows;
    for (Index firstInput = 0; firstInput < product.inputs; firstInput += blockInputs) {
        const Index inputs = std::min(blockInputs, product.inputs - firstInput);
        const Index block = firstInput * Isa::width;
        for (Index part = firstPart; part < endPart; ++part) {
            const Index panel = block + part % panels * product.inputs * Isa::width;
            const Index next = block + (part + 1) % panels * product.inputs * Isa::width;
            const Index firstRow = part / panels * height;
            const Index endRow = std::min(firstRow + height, product.rows);
            for (Index row = firstRow; row < endRow; row += tileRows) {
                const Index share = (row - firstRow) / tileRows % (Isa::width / floatsPerCacheLine);
                const Tile tile{row,    firstInput,
                                inputs, part % panels * Isa::width,
                                panel,  next + share * inputs * floatsPerCacheLine};
                if (product.narrowPanels)
                    multiplyTile<Isa, true, tileRows>(product, tile, endRow - row);
                else
                    multiplyTile<Isa, false, tileRows>(product, tile, endRow - row);
            }
        }
    }
}

COMPILE_FOR("avx512f,fma") void multiplyWithAvx512(const Product& product, Index firstPart, Index endPart) {
    multiplyParts<Avx512>(product, firstPart, endPart);
}

COMPILE_FOR("avx2,fma") void multiplyWithAvx2(const Product& product, Index firstPart, Index endPart) {
    multiplyParts<Avx2>(product, firstPart, endPart);
}

} // namespace

Index widestPanel() {
    const auto& sets = instructionSets();
    return sets.empty() ? 0 : sets.back() >= InstructionSet::Avx512 ? Avx512::width : Avx2::width;
}

Index partCount(const Product& product) {
    return divideUp(product.rows, blockRows) * divideUp(product.outputs, product.panelWidth);
}

void multiply(const Product& product, Index firstPart, Index endPart) {
    (product.panelWidth == Avx512::width ? multiplyWithAvx512 : multiplyWithAvx2)(product, firstPart, endPart);
}

COMPILE_FOR("avx2") void transposePanel(const Transposition& transposition, Index panel) {
    const auto& [panels, width, inputs, outputs, transposed] = transposition;
    const Index rows = std::min(width, inputs - panel * width);
    float* target = transposed + panel * outputs * width;
    if (rows < width)
        std::fill_n(target, outputs * width, 0.0F);
    for (Index first = 0; first < outputs; first += width)
        transpose(panels + first * inputs + panel * width * width, width, rows, std::min(width, outputs - first),
                  target + first * width, width);
}

} // namespace headscope::kernels
