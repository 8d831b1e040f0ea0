#pragma once

#include "engine/core/device.h"
#include "engine/model/tensor.h"

namespace headscope {

/// A weight of [inputs, outputs], held once, in the layout that suits its use. Copies share their memory.
class Matrix {
public:
    enum class Use {
        /// On a CPU that has a kernel for them, in panels of a few outputs each; elsewhere, as for Slices.
        Products,
        /// Row by row, so that dense() copies nothing. BLAS is up to twice as fast on this as on the transpose.
        Slices,
        /// Column by column, as an embedding.
        LookUps
    };

    Matrix() = default;
    /// To be filled.
    Matrix(std::int64_t inputs, std::int64_t outputs, Use use, at::Device device);
    /// Packed for the CPU's kernel of that width. To be filled.
    Matrix(std::int64_t inputs, std::int64_t outputs, std::int64_t panelWidth);
    /// From [inputs, outputs]. Weights that need a gradient are used where they lie; others are copied.
    Matrix(const Tensor& weights, Use use);
    /// Sets a block of weights from `rows`, which is [outputs, inputs] in any type.
    void fill(std::int64_t firstOutput, const Tensor& rows, std::int64_t firstInput = 0);

    bool isSameAs(const Matrix& other) const { return m_panels.is_same(other.m_panels); }
    std::int64_t inputs() const { return m_panels.size(1); }
    std::int64_t outputs() const { return m_outputs; }
    at::Device device() const { return m_panels.device(); }

    /// x times this, plus the bias and the addend where they are defined. Differentiable in `x` and `addend`.
    Tensor multiply(const Tensor& x, const Tensor& bias, const Tensor& addend) const;
    /// [ids, inputs]
    Tensor columns(const Tensor& ids) const;
    /// For each input, whether any of its weights is not zero.
    Tensor usedInputs() const { return m_panels.any(2).any(0); }
    /// [inputs, outputs] in fp32. A copy, if it is packed or rounded.
    Tensor dense() const;
    /// It multiplies in that precision, and still takes and gives fp32. Gradients pass the rounding.
    Matrix roundedTo(Precision precision) const;
    Precision precision() const;

private:
    struct PackedProduct;

    Tensor multiplyPanels(const Tensor& x, const Tensor& bias, const Tensor& addend) const;

    /// [panels, inputs, panel width]. Unless it is packed, there is one panel.
    Tensor m_panels;
    std::int64_t m_outputs = 0;
    bool m_isPacked = false;
};

} // namespace headscope
