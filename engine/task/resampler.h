#pragma once

#include <bit>
#include <cstdint>

namespace headscope {

/// The indices that numpy.random.default_rng(12345) draws, with which sacreBLEU resamples. Drawing the same ones
/// makes p-values equal to sacreBLEU's, not just close.
class Resampler {
public:
    /// Lemire's unbiased reduction to [0, size).
    std::uint32_t indexBelow(std::uint32_t size) {
        std::uint64_t product = next() * size;
        while (static_cast<std::uint32_t>(product) < size && static_cast<std::uint32_t>(product) < -size % size)
            product = next() * size;
        return product >> 32;
    }

private:
    __extension__ using Wide = unsigned __int128;
    static constexpr Wide wide(std::uint64_t high, std::uint64_t low) { return Wide{high} << 64 | low; }

    /// PCG64 (XSL-RR), handed out in 32-bit halves, the low one first.
    std::uint64_t next() {
        m_isHighHalf = !m_isHighHalf;
        if (m_isHighHalf)
            return m_word >> 32;
        m_state = m_state * wide(0x2360ed051fc65da4, 0x4385df649fccf645) + wide(0xc9c7353e6e2b1f28, 0x7d761f2d4027fae7);
        m_word = std::rotr(static_cast<std::uint64_t>(m_state >> 64 ^ m_state), static_cast<int>(m_state >> 122));
        return m_word & 0xffffffff;
    }

    Wide m_state = wide(0x1905e0335aae9634, 0x9199b0d09775add5);
    std::uint64_t m_word = 0;
    bool m_isHighHalf = true;
};

} // namespace headscope
