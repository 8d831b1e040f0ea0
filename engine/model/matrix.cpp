#include "engine/model/matrix.h"

#include "engine/model/panelproduct.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>
#include <sys/mman.h>
#include <torch/csrc/autograd/custom_function.h>
#include <unistd.h>

namespace headscope {
namespace {

/// Panels are unpacked so many elements at a time, which bounds the memory that a backward pass takes.
constexpr std::int64_t unpackedElements = 1 << 20;

/// Asks for huge pages, with which a panel is not scattered unevenly over the cache's sets.
Tensor emptyOnCpu(at::IntArrayRef shape) {
    constexpr std::size_t hugePage = 2 << 20;
    auto tensor = at::empty(shape, at::kFloat);
    void* start = tensor.mutable_data_ptr();
    std::size_t bytes = tensor.nbytes();
    if (bytes >= hugePage && std::align(sysconf(_SC_PAGESIZE), 1, start, bytes))
        madvise(start, bytes, MADV_HUGEPAGE);
    return tensor;
}

/// [inputs, outputs], from panels that hold at least so many outputs.
Tensor unpacked(const Tensor& panels, std::int64_t outputs) {
    return panels.transpose(0, 1).flatten(1).narrow(1, 0, outputs);
}

Tensor multiplyInBf16(const Tensor& x, const Tensor& weights, const Tensor& bias) {
    const auto input = x.to(at::kBFloat16);
    return (bias.defined() ? bias.to(at::kBFloat16).addmm(input, weights) : input.mm(weights)).to(at::kFloat);
}

} // namespace

/// Lets autograd pass through the kernel without keeping an unpacked copy of the weight.
struct Matrix::PackedProduct : torch::autograd::Function<PackedProduct> {
    using Context = torch::autograd::AutogradContext;
    using Tensors = torch::autograd::variable_list;

    static Tensor forward(Context* context, const Tensor& x, const Matrix* matrix, const Tensor* bias) {
        context->saved_data["panels"] = matrix->m_panels;
        return matrix->multiplyPanels(x, *bias, {});
    }

    static Tensors backward(Context* context, const Tensors& gradients) {
        const auto panels = context->saved_data["panels"].toTensor();
        const auto width = panels.size(2);
        const auto step = std::max<std::int64_t>(1, unpackedElements / (panels.size(1) * width));
        auto result = panels.new_zeros({gradients[0].size(0), panels.size(1)});
        for (std::int64_t first = 0; first < panels.size(0); first += step) {
            const auto part = gradients[0].slice(1, first * width, (first + step) * width);
            result.addmm_(part, unpacked(panels.slice(0, first, first + step), part.size(1)).t());
        }
        return {result, {}, {}};
    }
};

Matrix::Matrix(std::int64_t inputs, std::int64_t outputs, Use use, at::Device device) : m_outputs(outputs) {
    const auto options = at::TensorOptions(at::kFloat).device(device);
    if (use == Use::Products && device.is_cpu() && kernels::widestPanel() > 0 && inputs > 0 && outputs > 0)
        *this = Matrix(inputs, outputs, kernels::widestPanel());
    else if (use == Use::LookUps)
        m_panels = at::empty({1, outputs, inputs}, options).transpose(1, 2);
    else
        m_panels = at::empty({1, inputs, outputs}, options);
}

Matrix::Matrix(std::int64_t inputs, std::int64_t outputs, std::int64_t panelWidth)
    : m_panels(emptyOnCpu({(outputs + panelWidth - 1) / panelWidth, inputs, panelWidth})), m_outputs(outputs),
      m_isPacked(true) {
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
    for (std::int64_t row = 0; row < rows.size(0);) {
        const auto column = (firstOutput + row) % width;
        const auto count = std::min(width - column, rows.size(0) - row);
        m_panels[(firstOutput + row) / width]
            .narrow(0, firstInput, rows.size(1))
            .narrow(1, column, count)
            .copy_(rows.narrow(0, row, count).t());
        row += count;
    }
}

Tensor Matrix::multiply(const Tensor& x, const Tensor& bias, const Tensor& addend) const {
    const bool needsGradient = x.requires_grad() || (addend.defined() && addend.requires_grad());
    if (m_isPacked && !needsGradient)
        return multiplyPanels(x, bias, addend);
    Tensor output;
    if (m_isPacked)
        output = PackedProduct::apply(x, this, &bias);
    else if (m_panels.scalar_type() == at::kBFloat16)
        output = multiplyInBf16(x, m_panels.squeeze(0), bias);
    else
        output = bias.defined() ? bias.addmm(x, m_panels.squeeze(0)) : x.mm(m_panels.squeeze(0));
    return addend.defined() ? output + addend : output;
}

Tensor Matrix::multiplyPanels(const Tensor& x, const Tensor& bias, const Tensor& addend) const {
    TORCH_CHECK(x.size(1) == inputs(), "the input does not fit the weight");
    auto output = emptyOnCpu({x.size(0), m_outputs});
    const kernels::Product product{.input = rowsOf(x),
                                   .panels = m_panels.const_data_ptr<float>(),
                                   .panelWidth = m_panels.size(2),
                                   .bias = rowsOf(bias).data,
                                   .addend = rowsOf(addend),
                                   .output = output.mutable_data_ptr<float>(),
                                   .rows = x.size(0),
                                   .inputs = inputs(),
                                   .outputs = m_outputs};
    // Threads take shrinking shares of what is left, so one that is held up does not keep the others waiting.
    const auto parts = kernels::partCount(product);
    const std::int64_t threads = at::get_num_threads();
    std::atomic<std::int64_t> next = 0;
    at::parallel_for(0, std::min(parts, threads), 1, [&](std::int64_t, std::int64_t) {
        for (auto first = next.load(); first < parts; first = next.load())
            if (const auto end = first + 1 + (parts - first) / (2 * threads); next.compare_exchange_strong(first, end))
                kernels::multiply(product, first, end);
    });
    return output;
}

Tensor Matrix::columns(const Tensor& ids) const {
    if (!m_isPacked)
        return m_panels.squeeze(0).t().index_select(0, ids);
    const auto width = m_panels.size(2);
    return m_panels.transpose(1, 2).index({ids.div(width, "floor"), ids.remainder(width)}).contiguous();
}

Tensor Matrix::dense() const {
    return m_isPacked ? unpacked(m_panels, m_outputs) : m_panels.squeeze(0);
}

Matrix Matrix::inBf16() const {
    Matrix rounded;
    rounded.m_panels = dense().to(at::kBFloat16).unsqueeze(0);
    rounded.m_outputs = m_outputs;
    return rounded;
}

} // namespace headscope
