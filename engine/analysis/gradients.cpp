#include "engine/analysis/gradients.h"

// Slow to compile, so only this file includes it.
#include <torch/csrc/autograd/autograd.h>

namespace headscope {

std::vector<Tensor> gradientsOf(const Tensor& output, const Tensor& seed, const std::vector<Tensor>& inputs) {
    return torch::autograd::grad({output}, inputs, {seed});
}

} // namespace headscope
