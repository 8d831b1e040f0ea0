#pragma once

#include "engine/model/attention/attention.h"

namespace headscope {

/// The CPU's attention kernel, as a differentiable operation. `inputs` are rotated.
/// `positionBias` has a row for each head, or is undefined.
Tensor attendWithKernel(const AttentionInputs& inputs, const Tensor& positionBias, const AttentionPlan& plan);

} // namespace headscope
