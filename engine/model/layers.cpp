#include "engine/model/layers.h"

#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/silu.h>

namespace headscope {

Tensor Norm::forward(const Tensor& x) const {
    if (!weight.defined())
        return x;
    if (kind == NormKind::Layer)
        return at::layer_norm(x, weight.sizes(), weight, bias, epsilon);
    return x * (x.square().mean(-1, true) + epsilon).rsqrt() * weight;
}

Tensor activate(Activation activation, Tensor x) {
    const bool keepsInput = x.requires_grad();
    switch (activation) {
    case Activation::Relu: return keepsInput ? x.relu() : x.relu_();
    case Activation::Gelu: return keepsInput ? at::gelu(x) : at::gelu_(x);
    case Activation::GeluTanh: return keepsInput ? at::gelu(x, "tanh") : at::gelu_(x, "tanh");
    case Activation::Silu: return keepsInput ? at::silu(x) : at::silu_(x);
    case Activation::Tanh: return x.tanh();
    }
    throw std::logic_error("unknown activation");
}

} // namespace headscope
