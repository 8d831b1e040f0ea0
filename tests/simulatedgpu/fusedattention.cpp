#include "tests/simulatedgpu/device.h"

#include <ATen/ops/scaled_dot_product_attention.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/csrc/autograd/custom_function.h>
#include <torch/library.h>

// Like CUDA's fused kernels, this keeps no weights on the device, and it tells which calls they would not take.

namespace headscope::simulated {
namespace {

using at::Tensor;
using Tensors = torch::autograd::variable_list;

/// From the query, the key, the value and the mask, which may be undefined.
Tensor attendOnHost(const Tensors& inputs, bool isCausal, double scale) {
    return at::scaled_dot_product_attention(inputs[0], inputs[1], inputs[2],
                                            inputs[3].defined() ? std::optional(inputs[3]) : std::nullopt, 0, isCausal,
                                            scale, inputs[0].size(1) != inputs[1].size(1));
}

Tensors hostCopies(Tensors tensors) {
    for (auto& tensor : tensors)
        tensor = tensor.defined() ? onHost(tensor).to(at::kFloat, false, /*copy=*/true) : tensor;
    return tensors;
}

Tensor onDeviceLike(const Tensor& like, const Tensor& values) {
    auto result = like.new_empty(like.sizes());
    onHost(result).copy_(values);
    return result;
}

struct FusedAttention : torch::autograd::Function<FusedAttention> {
    using Context = torch::autograd::AutogradContext;

    static Tensor forward(Context* context, const Tensor& query, const Tensor& key, const Tensor& value,
                          const std::optional<Tensor>& mask, bool isCausal, double scale) {
        const Tensors inputs{query, key, value, mask.value_or(Tensor())};
        context->save_for_backward(inputs);
        context->saved_data["isCausal"] = isCausal;
        context->saved_data["scale"] = scale;
        auto output = onDeviceLike(query, attendOnHost(hostCopies(inputs), isCausal, scale));
        applyFault("aten::scaled_dot_product_attention", output);
        return output;
    }

    static Tensors backward(Context* context, const Tensors& given) {
        const auto saved = context->get_saved_variables();
        auto inputs = hostCopies(saved);
        Tensors wanted(inputs.begin(), inputs.end() - (saved[3].defined() && saved[3].requires_grad() ? 0 : 1));
        for (auto& input : wanted)
            input.requires_grad_();
        const at::AutoGradMode tracking(true);
        const auto output =
            attendOnHost(inputs, context->saved_data["isCausal"].toBool(), context->saved_data["scale"].toDouble());
        auto gradients = torch::autograd::grad({output}, wanted, hostCopies(given));
        for (std::size_t index = 0; index < gradients.size(); ++index)
            gradients[index] = onDeviceLike(saved[index], gradients[index]);
        gradients.resize(6);
        return gradients;
    }
};

/// Only FlashAttention takes grouped keys. It needs half precision, a recent card and no mask.
bool isFused(const Tensor& query, const Tensor& key, const Tensor& value, bool hasMask) {
    const bool isHalf = query.scalar_type() != at::kFloat;
    const bool areRowsDense = query.stride(3) == 1 && key.stride(3) == 1 && value.stride(3) == 1;
    const bool isFlash = isHalf && !hasMask && capability() >= 80 && query.size(3) <= 256;
    return areRowsDense && (isFlash || (query.size(1) == key.size(1) && query.size(3) % (isHalf ? 8 : 4) == 0));
}

Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value, const std::optional<Tensor>& mask, double,
              bool isCausal, std::optional<double> scale, bool isGrouped) {
    TORCH_CHECK(key.options().type_equal(query.options()) && value.options().type_equal(query.options()),
                "Attention mixes types or devices.");
    TORCH_CHECK(isGrouped || query.size(1) == key.size(1), "Attention has too few keys for its heads.");
    TORCH_CHECK(!isCausal || (!mask && query.size(2) == key.size(2)), "Kernels differ on what causal means here.");
    if (mask) {
        TORCH_CHECK(mask->options().type_equal(query.options()), "The mask is not of the query's type and device.");
        TORCH_CHECK(mask->stride(3) == 1 && mask->storage_offset() % 8 == 0, "The mask is not aligned.");
    }
    ++counts().attentions;
    counts().unfused += isFused(query, key, value, mask.has_value()) ? 0 : 1;
    return FusedAttention::apply(query, key, value, mask, isCausal, scale.value_or(1 / std::sqrt(query.size(3))));
}

} // namespace

TORCH_LIBRARY_IMPL(aten, AutogradPrivateUse1, library) {
    library.impl("scaled_dot_product_attention", attend);
}

} // namespace headscope::simulated
