#include "engine/model/kernels/matrix.h"

#include "engine/model/kernels/int8matrix.h"
#include "engine/model/kernels/panelproduct.h"
#include "engine/model/runtime/tensormemory.h"
#include "engine/model/runtime/threads.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <atomic>
#include <bit>
#include <mutex>
#include <torch/csrc/autograd/custom_function.h>

namespace headscope {
namespace {

/// A backward pass transposes the weights of so many outputs at a time, which then stay in the cache.
constexpr std::int64_t transposedOutputs = 768;

/// Beyond so many rows, arithmetic takes longer than fetching the weights.
constexpr std::int64_t fewRows = 18;

void compute(const kernels::Product& product) {
    shareOut(kernels::partCount(product),
             [&product](std::int64_t first, std::int64_t end) { kernels::multiply(product, first, end); });
}

/// `x` times the transpose of the packed weight.
Tensor multiplyByTranspose(const Tensor& x, const Tensor& panels) {
    const auto inputs = panels.size(1);
    const auto width = panels.size(2);
    const auto buffer = emptyOnHugePages({(inputs + width - 1) / width, std::min(transposedOutputs, x.size(1)), width});
    auto result = emptyOnHugePages({x.size(0), inputs});
    for (std::int64_t first = 0; first < x.size(1); first += transposedOutputs) {
        const auto part = x.slice(1, first, first + transposedOutputs);
        const kernels::Transposition transposition{panels.const_data_ptr<float>() + first * inputs, width, inputs,
                                                   part.size(1), buffer.mutable_data_ptr<float>()};
        at::parallel_for(0, buffer.size(0), 1, [&](std::int64_t begin, std::int64_t end) {
            for (auto panel = begin; panel < end; ++panel)
                kernels::transposePanel(transposition, panel);
        });
        compute({.input = rowsOf(part),
                 .panels = transposition.transposed,
                 .panelWidth = width,
                 .addend = rowsOf(first > 0 ? result : Tensor()),
                 .output = result.mutable_data_ptr<float>(),
                 .rows = x.size(0),
                 .inputs = part.size(1),
                 .outputs = inputs});
    }
    return result;
}

/// In the weights' type.
Tensor multiplyDense(const Tensor& x, const Tensor& weights, const Tensor& bias) {
    const auto input = x.to(weights.scalar_type());
    return bias.defined() ? bias.to(weights.scalar_type()).addmm(input, weights) : input.mm(weights);
}

} // namespace

at::ScalarType floatTypeOf(Precision precision) {
    return precision == Precision::Bf16 ? at::kBFloat16 : precision == Precision::Fp16 ? at::kHalf : at::kFloat;
}

struct Matrix::NarrowCopy {
    std::once_flag isTried;
    Tensor panels;
    /// Set once they are filled.
    std::atomic<const kernels::Bfloat*> data = nullptr;
};

/// Lets autograd pass through the kernel without keeping an unpacked copy of the weight.
struct Matrix::PackedProduct : torch::autograd::Function<PackedProduct> {
    using Context = torch::autograd::AutogradContext;
    using Tensors = torch::autograd::variable_list;

    static Tensor forward(Context* context, const Tensor& x, const Matrix* matrix, const Tensor* bias) {
        context->saved_data["panels"] = matrix->m_panels;
        return matrix->multiplyPanels(x, *bias, {});
    }

    static Tensors backward(Context* context, const Tensors& gradients) {
        return {multiplyByTranspose(gradients[0].contiguous(), context->saved_data["panels"].toTensor()), {}, {}};
    }
};

Matrix::Matrix(std::int64_t inputs, std::int64_t outputs, Use use, at::Device device, at::ScalarType type)
    : m_outputs(outputs) {
    const auto options = at::TensorOptions(type).device(device);
    if (use == Use::Products && device.is_cpu() && kernels::widestPanel() > 0 && inputs > 0 && outputs > 0)
        *this = Matrix(inputs, outputs, kernels::widestPanel());
    else if (use == Use::LookUps || !device.is_cpu())
        m_panels = at::empty({1, outputs, inputs}, options).transpose(1, 2);
    else
        m_panels = at::empty({1, inputs, outputs}, options);
}

Matrix::Matrix(std::int64_t inputs, std::int64_t outputs, std::int64_t panelWidth)
    : m_panels(emptyOnHugePages({(outputs + panelWidth - 1) / panelWidth, inputs, panelWidth})), m_outputs(outputs),
      m_isPacked(true), m_narrow(std::make_shared<NarrowCopy>()) {
    m_panels[-1].zero_();
}

Matrix::Matrix(const Tensor& weights, Use use) : m_panels(weights.unsqueeze(0)), m_outputs(weights.size(1)) {
    if (weights.requires_grad())
        return;
    *this = Matrix(weights.size(0), weights.size(1), use, weights.device());
    fill(0, weights.t());
}

void Matrix::fill(std::int64_t firstOutput, const Tensor& rows, std::int64_t firstInput) {
    const auto width = m_panels.size(2);
    // A GPU converts and transposes them faster than the host.
    const auto arrived = rows.to(device());
    for (std::int64_t row = 0; row < rows.size(0);) {
        const auto column = (firstOutput + row) % width;
        const auto count = std::min(width - column, rows.size(0) - row);
        m_panels[(firstOutput + row) / width]
            .narrow(0, firstInput, rows.size(1))
            .narrow(1, column, count)
            .copy_(arrived.narrow(0, row, count).t());
        row += count;
    }
}

Tensor Matrix::multiply(const Tensor& x, const Tensor& bias, const Tensor& addend) const {
    const bool needsGradient = x.requires_grad() || (addend.defined() && addend.requires_grad());
    if (m_int8 && !needsGradient)
        return m_int8->multiply(x, bias, addend);
    if (m_isPacked && !needsGradient)
        return multiplyPanels(x, bias, addend);
    if (!m_isPacked && addend.defined() && !bias.defined() && x.scalar_type() == m_panels.scalar_type())
        return addend.addmm(x, m_panels.squeeze(0));
    const auto output = m_isPacked ? PackedProduct::apply(x, this, &bias) : multiplyDense(x, m_panels.squeeze(0), bias);
    return (addend.defined() ? addend + output : output).to(x.scalar_type());
}

Tensor Matrix::multiplyPanels(const Tensor& x, const Tensor& bias, const Tensor& addend) const {
    TORCH_CHECK(x.size(1) == inputs(), "the input does not fit the weight");
    auto output = emptyOnHugePages({x.size(0), m_outputs});
    compute({.input = rowsOf(x),
             .panels = m_panels.const_data_ptr<float>(),
             .narrowPanels = x.size(0) <= fewRows ? m_narrow->data.load() : nullptr,
             .panelWidth = m_panels.size(2),
             .bias = rowsOf(bias).data,
             .addend = rowsOf(addend),
             .output = output.mutable_data_ptr<float>(),
             .rows = x.size(0),
             .inputs = inputs(),
             .outputs = m_outputs});
    return output;
}

void Matrix::prepareForFewRows() const {
    if (!m_isPacked || m_int8)
        return;
    std::call_once(m_narrow->isTried, [this] {
        const std::span weights(m_panels.const_data_ptr<float>(), m_panels.numel());
        const auto isExact = [](float weight) { return (std::bit_cast<std::uint32_t>(weight) & 0xFFFF) == 0; };
        if (!std::ranges::all_of(weights, isExact))
            return;
        auto panels = emptyOnHugePages({m_panels.numel() / 2}).view(at::kBFloat16).copy_(m_panels.flatten());
        m_narrow->data = static_cast<const kernels::Bfloat*>(panels.const_data_ptr());
        m_narrow->panels = std::move(panels);
    });
}

Tensor Matrix::columns(const Tensor& ids) const {
    if (!m_isPacked)
        return m_panels.squeeze(0).t().index_select(0, ids).to(at::kFloat);
    const auto width = m_panels.size(2);
    return m_panels.transpose(1, 2).index({ids.div(width, "floor"), ids.remainder(width)}).contiguous();
}

Tensor Matrix::dense(at::ScalarType type) const {
    return (m_isPacked ? m_panels.transpose(0, 1).flatten(1).narrow(1, 0, m_outputs) : m_panels.squeeze(0)).to(type);
}

Matrix Matrix::roundedTo(Precision precision) const {
    if (precision == this->precision())
        return *this;
    auto rounded = *this;
    rounded.m_int8.reset();
    if (const auto type = floatTypeOf(precision); type != m_panels.scalar_type()) {
        rounded.m_panels = dense(type).unsqueeze(0);
        rounded.m_isPacked = false;
    }
    if (precision == Precision::Int8 && m_panels.numel() > 0)
        rounded.m_int8 = std::make_shared<const Int8Matrix>(dense(), kernels::instructionSets().back());
    return rounded;
}

Precision Matrix::precision() const {
    return m_int8 ? Precision::Int8 : *std::ranges::find(precisions, m_panels.scalar_type(), floatTypeOf);
}

} // namespace headscope
