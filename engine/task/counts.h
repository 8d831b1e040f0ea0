#pragma once

#include <array>
#include <cstdint>

namespace headscope {

/// A corpus metric is a function of counts summed over sentences, never a mean of sentence scores.
template <std::size_t Size>
struct Counts {
    std::array<std::int64_t, Size> values{};

    Counts& operator+=(const Counts& other) {
        for (std::size_t index = 0; index < Size; ++index)
            values[index] += other.values[index];
        return *this;
    }
    bool operator==(const Counts&) const = default;
};

} // namespace headscope
