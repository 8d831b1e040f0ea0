#include "engine/probe/gradients.h"

// Slow to compile, so only this file includes it.
#include <torch/csrc/autograd/autograd.h>

namespace headscope {

std::vector<Tensor> gradientsOf(const Tensor& output, const Tensor& seed, const std::vector<Tensor>& inputs) {
    // An encoder has no effect once every head of cross-attention is cut out.
    auto gradients = torch::autograd::grad({output}, inputs, {seed}, {}, false, /*allow_unused=*/true);
    for (std::size_t index = 0; index < inputs.size(); ++index)
        if (!gradients[index].defined())
            gradients[index] = inputs[index].new_zeros(inputs[index].sizes());
    return gradients;
}

} // namespace headscope
