#include "engine/model/layers.h"

#include "engine/model/kernels/int8matrix.h"

#include <ATen/Parallel.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/rms_norm.h>
#include <ATen/ops/silu.h>

namespace headscope {
namespace {

Tensor normaliseWithKernel(const Tensor& x, const Norm& norm) {
    constexpr std::int64_t fewestRowsPerThread = 16;
    auto output = x.new_empty(x.sizes());
    const auto rows = rowsOf(x);
    const auto* weights = rowsOf(norm.weight).data;
    auto* first = output.mutable_data_ptr<float>();
    at::parallel_for(0, x.size(0), fewestRowsPerThread, [&, width = x.size(1)](std::int64_t begin, std::int64_t end) {
        for (auto row = begin; row < end; ++row)
            kernels::normaliseByRootMeanSquare(rows[row], weights, static_cast<float>(norm.epsilon), width,
                                               first + row * width);
    });
    return output;
}

} // namespace

Tensor Linear::activated(const Tensor& x, Activation activation) const {
    return weight.int8() && !x.requires_grad() ? weight.int8()->multiply(x, bias, {}, activation)
                                               : activate(activation, forward(x));
}

Linear Linear::roundedTo(Precision precision) const {
    return {weight.roundedTo(precision), bias.defined() ? bias.to(floatTypeOf(precision)) : bias};
}

Tensor Norm::forward(const Tensor& x) const {
    if (!weight.defined())
        return x;
    if (x.scalar_type() != weight.scalar_type()) {
        const Norm wide{kind, epsilon, weight.to(at::kFloat), bias.defined() ? bias.to(at::kFloat) : bias};
        return wide.forward(x.to(at::kFloat)).to(x.scalar_type());
    }
    if (kind == NormKind::Layer)
        return at::layer_norm(x, weight.sizes(), weight, bias, epsilon);
    if (!x.is_cpu())
        return at::rms_norm(x, weight.sizes(), weight, epsilon);
    if (x.dim() == 2 && !x.requires_grad() && !weight.requires_grad())
        return normaliseWithKernel(x, *this);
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
