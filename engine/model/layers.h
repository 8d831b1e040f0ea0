#pragma once

#include "engine/model/architecture.h"
#include "engine/model/tensor.h"

namespace headscope {

struct Linear {
    /// [inputs, outputs], the transpose of how it is stored: BLAS is up to twice as fast this way on few rows.
    Tensor weight;
    Tensor bias; ///< May be undefined.

    /// A second copy of the weight, in rows of one panel's width, for inference on the CPU. May be undefined.
    Tensor panels;

    /// Adds `addend` to the result, if it is defined.
    Tensor forward(const Tensor& x, const Tensor& addend = {}) const;
    void pack(std::int64_t panelWidth);
    /// The part that makes `count` outputs from `first` on. It shares this one's memory.
    Linear outputs(std::int64_t first, std::int64_t count) const;
};

struct Norm {
    NormKind kind = NormKind::Layer;
    double epsilon = 0;
    Tensor weight; ///< Undefined where the model has no norm; then input passes unchanged.
    Tensor bias;

    Tensor forward(const Tensor& x) const;
};

/// Overwrites `x`, unless a gradient will need it.
Tensor activate(Activation activation, Tensor x);

} // namespace headscope
