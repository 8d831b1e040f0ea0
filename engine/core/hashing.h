#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace headscope {

/// SplitMix64's step. Random choices are keyed by it, so that they are the same in any batch and on any machine.
inline std::uint64_t scrambled(std::uint64_t value) {
    value += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

inline std::uint64_t hashOf(std::span<const std::int64_t> values, std::uint64_t key = 0) {
    for (const auto value : values)
        key = scrambled(key ^ static_cast<std::uint64_t>(value));
    return key;
}

inline std::uint64_t hashOfText(std::string_view text, std::uint64_t key = 0) {
    for (const unsigned char byte : text)
        key = scrambled(key ^ byte);
    return scrambled(key);
}

/// From 0 up to 1.
inline double uniformOf(std::uint64_t key) {
    return static_cast<double>(scrambled(key) >> 11) * 0x1p-53;
}

} // namespace headscope
