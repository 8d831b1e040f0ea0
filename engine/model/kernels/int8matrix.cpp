#include "engine/model/kernels/int8matrix.h"

#include "engine/model/kernels/int8product.h"
#include "engine/model/kernels/vectorloops.h"
#include "engine/model/runtime/tensormemory.h"
#include "engine/model/runtime/threads.h"

#include <ATen/Parallel.h>
#include <ATen/ops/constant_pad_nd.h>

namespace headscope {

Int8Matrix::Int8Matrix(const Tensor& weights, kernels::InstructionSet instructions)
    : m_instructions(instructions), m_inputs(weights.size(0)), m_outputs(weights.size(1)) {
    const auto width = kernels::int8PanelWidth(instructions);
    const auto group = kernels::inputsPerGroup(instructions);
    const auto groups = kernels::divideUp(m_inputs, group);
    const auto panels = kernels::divideUp(m_outputs, width);
    auto padded = at::constant_pad_nd(weights, {0, panels * width - m_outputs, 0, groups * group - m_inputs});
    m_scales = padded.amax(0).maximum(-padded.amin(0)) / 127;
    padded.div_(m_scales.clamp_min(std::numeric_limits<float>::min())).round_().add_(kernels::weightOffset);
    m_panels = emptyOnHugePages({panels, groups, width, group}, at::kByte);
    m_panels.copy_(padded.to(at::kByte).reshape({groups, group, panels, width}).permute({2, 0, 3, 1}));
}

Tensor Int8Matrix::multiply(const Tensor& x, const Tensor& bias, const Tensor& addend,
                            std::optional<Activation> activation) const {
    TORCH_CHECK(x.size(1) == m_inputs, "the input does not fit the weight");
    constexpr std::int64_t fewestValuesPerThread = 16'384;
    const auto groups = m_panels.size(1);
    const auto rounded = x.new_empty({x.size(0), groups}, at::kInt);
    auto* input = rounded.mutable_data_ptr<std::int32_t>();
    std::vector<kernels::RowScale> rowScales(x.size(0));
    const auto rows = rowsOf(x);
    at::parallel_for(0, x.size(0), fewestValuesPerThread / m_inputs, [&](std::int64_t begin, std::int64_t end) {
        for (auto row = begin; row < end; ++row)
            rowScales[row] = kernels::quantise(rows[row], m_inputs, m_instructions, input + row * groups);
    });

    auto output = emptyOnHugePages({x.size(0), m_outputs});
    const kernels::Int8Product product{.instructions = m_instructions,
                                       .input = input,
                                       .rowScales = rowScales.data(),
                                       .panels = m_panels.const_data_ptr<std::uint8_t>(),
                                       .outputScales = m_scales.const_data_ptr<float>(),
                                       .bias = rowsOf(bias).data,
                                       .activation = activation,
                                       .addend = rowsOf(addend),
                                       .output = output.mutable_data_ptr<float>(),
                                       .rows = x.size(0),
                                       .groups = groups,
                                       .outputs = m_outputs};
    shareOut(kernels::partCount(product),
             [&product](std::int64_t first, std::int64_t end) { kernels::multiply(product, first, end); });
    return output;
}

} // namespace headscope
