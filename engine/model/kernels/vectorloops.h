#pragma once

#include "engine/model/kernels/cpukernels.h"

#include <bit>

// One copy of a function per instruction set, chosen when the program starts.
#if defined(__x86_64__) && !defined(__clang__)
#define FOR_EACH_CPU __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#else
#define FOR_EACH_CPU
#endif

/// Small loops for the CPU's kernels, which compile them for their own instruction sets.
namespace headscope::kernels {

using Index = std::int64_t;

inline constexpr Index cacheLine = 64;
inline constexpr Index floatsPerCacheLine = cacheLine / sizeof(float);
inline constexpr Index lanes = 8;
using Lanes = float __attribute__((vector_size(lanes * sizeof(float)), aligned(4), may_alias));
/// Added to a small number, this leaves the nearest integer in the low bits.
inline constexpr float rounder = 12582912.0F;

inline const Lanes& lanesAt(const float* values) {
    return *reinterpret_cast<const Lanes*>(values);
}

inline Index divideUp(Index value, Index divisor) {
    return (value + divisor - 1) / divisor;
}

inline Index roundUp(Index value, Index multiple) {
    return divideUp(value, multiple) * multiple;
}

/// exp(x) for x <= 0, to about one unit in the last place. Unlike std::exp, the compiler can vectorise it.
inline float expOfNegative(float x) {
    constexpr float log2OfE = 1.44269504F, ln2High = 0.693359375F, ln2Low = -2.12194440e-4F;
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

inline float largest(const float* values, Index count) {
    float top = values[0];
#pragma omp simd reduction(max : top)
    for (Index index = 0; index < count; ++index)
        top = values[index] > top ? values[index] : top;
    return top;
}

inline float largestLane(const Lanes& values) {
    Lanes top = values, other = __builtin_shufflevector(top, top, 4, 5, 6, 7, 0, 1, 2, 3);
    top = other > top ? other : top;
    other = __builtin_shufflevector(top, top, 2, 3, 0, 1, 6, 7, 4, 5);
    top = other > top ? other : top;
    return top[1] > top[0] ? top[1] : top[0];
}

inline float sumOfLanes(const Lanes& values) {
    Lanes sums = values + __builtin_shufflevector(values, values, 4, 5, 6, 7, 0, 1, 2, 3);
    sums += __builtin_shufflevector(sums, sums, 2, 3, 0, 1, 6, 7, 4, 5);
    return sums[0] + sums[1];
}

inline float asFloat(float value) {
    return value;
}

inline float asFloat(Bfloat value) {
    return std::bit_cast<float>(static_cast<std::uint32_t>(value) << 16);
}

/// The factor is a number, or one for each lane.
template <typename Factor>
void addProduct(Lanes& sums, const Factor& factor, const float* values) {
    sums += factor * lanesAt(values);
}

template <typename Factor>
void addProduct(Lanes& sums, const Factor& factor, const Bfloat* values) {
    using Halves = std::uint16_t __attribute__((vector_size(lanes * sizeof(Bfloat)), aligned(2), may_alias));
    const auto halves = *reinterpret_cast<const Halves*>(values);
    sums += factor * Lanes(__builtin_shufflevector(halves, Halves{}, 8, 0, 8, 1, 8, 2, 8, 3, 8, 4, 8, 5, 8, 6, 8, 7));
}

template <typename Element>
float dot(const float* left, const Element* right, Index count) {
    Lanes low{}, high{};
    Index index = 0;
    for (; index + 2 * lanes <= count; index += 2 * lanes) {
        const Lanes first = lanesAt(left + index), second = lanesAt(left + index + lanes);
        addProduct(low, first, right + index);
        addProduct(high, second, right + index + lanes);
    }
    float sum = sumOfLanes(low + high);
    for (; index < count; ++index)
        sum += left[index] * asFloat(right[index]);
    return sum;
}

} // namespace headscope::kernels
