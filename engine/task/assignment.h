#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace headscope {

/// For each row of a square matrix a column of its own, such that their gains have the largest sum.
/// The Hungarian method: each new row finds the cheapest chain of reassignments that ends in a free column.
inline std::vector<int> bestAssignment(const std::vector<std::vector<std::int64_t>>& gains) {
    constexpr int none = -1;
    const auto size = static_cast<int>(gains.size());
    std::vector<int> columnOfRow(size, none), rowOfColumn(size, none);
    std::vector<std::int64_t> rowBound(size), price(size);
    for (int newRow = 0; newRow < size; ++newRow) {
        std::vector<std::int64_t> distance(size, std::numeric_limits<std::int64_t>::max());
        std::vector<int> reachedFrom(size);
        std::vector<bool> isSettled(size);
        std::int64_t reached = 0;
        int column = none;
        for (int row = newRow; row != none; row = rowOfColumn[column]) {
            column = none;
            for (int next = 0; next < size; ++next) {
                if (isSettled[next])
                    continue;
                if (const auto cost = reached + rowBound[row] + price[next] - gains[row][next]; cost < distance[next]) {
                    distance[next] = cost;
                    reachedFrom[next] = row;
                }
                if (column == none || distance[next] < distance[column])
                    column = next;
            }
            isSettled[column] = true;
            reached = distance[column];
        }
        rowBound[newRow] -= reached;
        for (int settled = 0; settled < size; ++settled) {
            if (isSettled[settled] && settled != column) {
                price[settled] += reached - distance[settled];
                rowBound[rowOfColumn[settled]] -= reached - distance[settled];
            }
        }
        while (column != none) {
            rowOfColumn[column] = reachedFrom[column];
            std::swap(column, columnOfRow[reachedFrom[column]]);
        }
    }
    return columnOfRow;
}

} // namespace headscope
