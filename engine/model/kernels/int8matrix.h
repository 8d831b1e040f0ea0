#pragma once

#include "engine/model/activation.h"
#include "engine/model/kernels/instructionsets.h"
#include "engine/model/tensor.h"

namespace headscope {

/// Weights rounded to 8 bits, with a scale for each output. Inputs are rounded alike, with a scale for each row.
class Int8Matrix {
public:
    /// From [inputs, outputs] on the CPU.
    Int8Matrix(const Tensor& weights, kernels::InstructionSet instructions);

    /// activation(x times this + bias) + addend, each where it is given. No gradient passes.
    Tensor multiply(const Tensor& x, const Tensor& bias, const Tensor& addend,
                    std::optional<Activation> activation = {}) const;

private:
    kernels::InstructionSet m_instructions;
    std::int64_t m_inputs;
    std::int64_t m_outputs;
    /// Both as Int8Product takes them.
    Tensor m_panels;
    Tensor m_scales;
};

} // namespace headscope
