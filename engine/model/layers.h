#pragma once

#include "engine/model/architecture.h"
#include "engine/model/kernels/matrix.h"

namespace headscope {

struct Linear {
    Matrix weight;
    Tensor bias; ///< May be undefined.

    /// Adds `addend` to the result, if it is defined.
    Tensor forward(const Tensor& x, const Tensor& addend = {}) const { return weight.multiply(x, bias, addend); }
    /// In int8 the activation is part of the product.
    Tensor activated(const Tensor& x, Activation activation) const;
    Linear roundedTo(Precision precision) const;
};

struct Norm {
    NormKind kind = NormKind::Layer;
    double epsilon = 0;
    Tensor weight; ///< Undefined where the model has no norm; then input passes unchanged.
    Tensor bias;

    /// In the type of `x`.
    Tensor forward(const Tensor& x) const;
};

/// Overwrites `x`, unless a gradient will need it.
Tensor activate(Activation activation, Tensor x);

} // namespace headscope
