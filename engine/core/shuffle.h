#pragma once

#include <cstdint>
#include <numeric>
#include <random>
#include <vector>

namespace headscope {

/// 0 to count - 1 in an order that depends on the seed alone; std::shuffle's differs between standard libraries.
inline std::vector<int> shuffledIndices(int count, std::uint64_t seed) {
    std::vector<int> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::mt19937_64 random(seed);
    for (std::size_t left = order.size(); left > 1; --left)
        std::swap(order[left - 1], order[random() % left]);
    return order;
}

} // namespace headscope
