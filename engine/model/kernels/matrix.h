#pragma once

#include "engine/core/device.h"
#include "engine/model/tensor.h"

namespace headscope {

class Int8Matrix;

/// For int8 it is fp32, in which all but the products are.
at::ScalarType floatTypeOf(Precision precision);

/// A weight of [inputs, outputs], held once, in the layout that suits its use. Copies share their memory.
class Matrix {
public:
    /// On a GPU all lie as for LookUps, which is how files hold them.
    enum class Use {
        /// On a CPU that has a kernel for them, in panels of a few outputs each; elsewhere, as for Slices.
        Products,
        /// Row by row, so that dense() copies nothing. BLAS is up to twice as fast on this as on the transpose.
        Slices,
        /// Column by column, as an embedding.
        LookUps
    };

    Matrix() = default;
    /// To be filled. On the CPU the type must be fp32.
    Matrix(std::int64_t inputs, std::int64_t outputs, Use use, at::Device device, at::ScalarType type = at::kFloat);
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

    /// x times this, plus the bias and the addend where they are defined, in the type of `x`. Differentiable in `x`
    /// and `addend`.
    Tensor multiply(const Tensor& x, const Tensor& bias, const Tensor& addend) const;
    /// [ids, inputs]
    Tensor columns(const Tensor& ids) const;
    /// For each input, whether any of its weights is not zero.
    Tensor usedInputs() const { return m_panels.any(2).any(0); }
    /// [inputs, outputs]. A copy, if it is packed or of another type.
    Tensor dense(at::ScalarType type = at::kFloat) const;
    /// It multiplies in that precision. Gradients pass the rounding to half precision. In int8 it keeps its exact
    /// weights too, for all but the products that need no gradient.
    Matrix roundedTo(Precision precision) const;
    Precision precision() const;
    /// A product with few rows waits for memory. If bf16 holds the weights exactly, as it does those of most language
    /// models, this keeps a copy in it for all that share them. Results stay the same to the bit.
    void prepareForFewRows() const;
    /// Null unless it is in int8.
    const Int8Matrix* int8() const { return m_int8.get(); }

private:
    struct PackedProduct;
    struct NarrowCopy;

    Tensor multiplyPanels(const Tensor& x, const Tensor& bias, const Tensor& addend) const;

    /// [panels, inputs, panel width]. Unless it is packed, there is one panel.
    Tensor m_panels;
    std::int64_t m_outputs = 0;
    bool m_isPacked = false;
    std::shared_ptr<const Int8Matrix> m_int8;
    std::shared_ptr<NarrowCopy> m_narrow;
};

} // namespace headscope
