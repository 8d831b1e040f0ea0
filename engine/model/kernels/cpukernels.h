#pragma once

#include <cstdint>

/// Loops that ATen can do only in several passes, or without vector instructions. Each runs on one thread.
namespace headscope::kernels {

/// The upper half of a float.
enum class Bfloat : std::uint16_t {};

template <typename Element>
struct RowsOf {
    const Element* data = nullptr;
    std::int64_t stride = 0;

    const Element* operator[](std::int64_t row) const { return data + row * stride; }
};

using Rows = RowsOf<float>;

/// output = values / sqrt(mean(values²) + epsilon) * weights
void normaliseByRootMeanSquare(const float* values, const float* weights, float epsilon, std::int64_t count,
                               float* output);

/// The first index of the largest value; -1 if that is infinite, or if any value is NaN.
std::int64_t argmax(const float* values, std::int64_t count);

} // namespace headscope::kernels
