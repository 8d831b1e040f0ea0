#pragma once

#include "engine/model/activation.h"
#include "engine/model/kernels/cpukernels.h"
#include "engine/model/kernels/instructionsets.h"

#include <optional>

/// Matrix products of 8-bit integers, summed in 32 bits. The sums are exact, so every instruction set gives the same.
namespace headscope::kernels {

/// Added to each weight, because VNNI wants one factor without a sign.
inline constexpr std::int32_t weightOffset = 128;

/// What a row of integers is worth.
struct RowScale {
    float scale = 0;
    std::int32_t sum = 0;
};

/// How many rounded inputs share 32 bits: four with VNNI. Without it, products of bytes could be summed only in 16
/// bits, which overflow, so there are two.
std::int64_t inputsPerGroup(InstructionSet instructions);
/// Rounds the values to multiples of their largest magnitude over 127, and fills their last group up with zeros. If one
/// is not finite, neither is the scale.
RowScale quantise(const float* values, std::int64_t count, InstructionSet instructions, void* output);

/// Outputs per panel.
std::int64_t int8PanelWidth(InstructionSet instructions);

/// output = activation(input * weight + bias) + addend
struct Int8Product {
    InstructionSet instructions = InstructionSet::Avx2;
    /// [rows, groups], as quantise() writes them.
    const void* input = nullptr;
    const RowScale* rowScales = nullptr;
    /// [panels, groups, panel width, inputs per group]
    const std::uint8_t* panels = nullptr;
    const float* outputScales = nullptr;
    const float* bias = nullptr; ///< May be null.
    std::optional<Activation> activation;
    Rows addend;             ///< May have no data.
    float* output = nullptr; ///< Dense.
    std::int64_t rows = 0;
    std::int64_t groups = 0;
    std::int64_t outputs = 0;
};

/// The product falls into parts that threads can compute independently.
std::int64_t partCount(const Int8Product& product);
void multiply(const Int8Product& product, std::int64_t firstPart, std::int64_t endPart);

} // namespace headscope::kernels
