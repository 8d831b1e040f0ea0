#pragma once

#include "engine/model/kernels/cpukernels.h"

/// Matrix products with weights that were rearranged once, into the order in which the processor reads them.
/// BLAS repeats that work in every call, which costs most when there are few rows, as in decoding.
namespace headscope::kernels {

/// Columns per panel of the best kernel that this processor runs: 64 with AVX-512, 16 with AVX2, otherwise none.
std::int64_t widestPanel();

/// output = input * weight + bias + addend
struct Product {
    Rows input;
    /// [panels, inputs, panelWidth]. The last panel is filled up with zeros.
    const float* panels = nullptr;
    /// The same values, or null. They are read in place of the others.
    const Bfloat* narrowPanels = nullptr;
    std::int64_t panelWidth = 0;
    const float* bias = nullptr; ///< May be null.
    Rows addend;                 ///< May have no data.
    float* output = nullptr;     ///< Dense.
    std::int64_t rows = 0;
    std::int64_t inputs = 0;
    std::int64_t outputs = 0;
};

/// The product falls into parts that threads can compute independently.
std::int64_t partCount(const Product& product);
void multiply(const Product& product, std::int64_t firstPart, std::int64_t endPart);

/// Packs a part of a weight's transpose, for a backward pass.
struct Transposition {
    /// [panels, inputs, panelWidth], from the part's first output on.
    const float* panels = nullptr;
    std::int64_t panelWidth = 0;
    std::int64_t inputs = 0;
    std::int64_t outputs = 0;
    /// [panels of inputs, outputs, panelWidth]
    float* transposed = nullptr;
};

/// Fills one of the transposed panels.
void transposePanel(const Transposition& transposition, std::int64_t panel);

} // namespace headscope::kernels
