#pragma once

#include <array>
#include <cstdint>
#include <cstring>

/// For the CPU's kernels, which compile it for their own instruction sets.
namespace headscope::kernels {

[[gnu::always_inline]] inline void transposeEightByEight(const float* from, std::int64_t fromStride, float* to,
                                                         std::int64_t toStride) {
    using Row = float __attribute__((vector_size(32)));
    std::array<Row, 8> rows, mixed;
#pragma GCC unroll 8
    for (int row = 0; row < 8; ++row)
        std::memcpy(&rows[row], from + row * fromStride, sizeof(Row));
        // Single values change places, then pairs, then halves.
#pragma GCC unroll 4
    for (int row = 0; row < 8; row += 2) {
        mixed[row] = __builtin_shufflevector(rows[row], rows[row + 1], 0, 8, 1, 9, 4, 12, 5, 13);
        mixed[row + 1] = __builtin_shufflevector(rows[row], rows[row + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
#pragma GCC unroll 4
    for (int row = 0; row < 8; row += 2) {
        const int first = row - row % 4 / 2;
        rows[row] = __builtin_shufflevector(mixed[first], mixed[first + 2], 0, 1, 8, 9, 4, 5, 12, 13);
        rows[row + 1] = __builtin_shufflevector(mixed[first], mixed[first + 2], 2, 3, 10, 11, 6, 7, 14, 15);
    }
#pragma GCC unroll 4
    for (int row = 0; row < 4; ++row) {
        mixed[0] = __builtin_shufflevector(rows[row], rows[row + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        mixed[1] = __builtin_shufflevector(rows[row], rows[row + 4], 4, 5, 6, 7, 12, 13, 14, 15);
        std::memcpy(to + row * toStride, mixed.data(), sizeof(Row));
        std::memcpy(to + (row + 4) * toStride, &mixed[1], sizeof(Row));
    }
}

/// to[column][row] = from[row][column]
[[gnu::always_inline]] inline void transpose(const float* from, std::int64_t fromStride, std::int64_t rows,
                                             std::int64_t columns, float* to, std::int64_t toStride) {
    const auto wholeRows = rows / 8 * 8;
    const auto wholeColumns = columns / 8 * 8;
    for (std::int64_t row = 0; row < wholeRows; row += 8)
        for (std::int64_t column = 0; column < wholeColumns; column += 8)
            transposeEightByEight(from + row * fromStride + column, fromStride, to + column * toStride + row, toStride);
    for (auto row = wholeColumns == columns ? wholeRows : 0; row < rows; ++row)
        for (auto column = row < wholeRows ? wholeColumns : 0; column < columns; ++column)
            to[column * toStride + row] = from[row * fromStride + column];
}

} // namespace headscope::kernels
