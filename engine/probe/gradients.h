#pragma once

#include "engine/model/tensor.h"

namespace headscope {

/// The gradient with respect to each input of the sum of `output` times `seed`.
std::vector<Tensor> gradientsOf(const Tensor& output, const Tensor& seed, const std::vector<Tensor>& inputs);

} // namespace headscope
