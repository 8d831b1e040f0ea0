#include "engine/model/layers.h"

#include "engine/model/panelproduct.h"

#include <ATen/Parallel.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/silu.h>
#include <sys/mman.h>
#include <unistd.h>

namespace headscope {
namespace {

/// Asks for huge pages, with which a panel is not scattered unevenly over the cache's sets.
Tensor emptyMatrix(const Tensor& like, std::int64_t rows, std::int64_t columns) {
    constexpr std::size_t hugePage = 2 << 20;
    auto matrix = like.new_empty({rows, columns});
    void* start = matrix.mutable_data_ptr();
    std::size_t bytes = matrix.nbytes();
    if (bytes >= hugePage && std::align(sysconf(_SC_PAGESIZE), 1, start, bytes))
        madvise(start, bytes, MADV_HUGEPAGE);
    return matrix;
}

} // namespace

Tensor Linear::forward(const Tensor& x, const Tensor& addend) const {
    if (!panels.defined() || x.requires_grad() || (addend.defined() && addend.requires_grad())) {
        const auto output = bias.defined() ? bias.addmm(x, weight) : x.mm(weight);
        return addend.defined() ? output + addend : output;
    }
    TORCH_CHECK(x.size(1) == weight.size(0), "the input does not fit the weight");
    auto output = emptyMatrix(x, x.size(0), weight.size(1));
    const kernels::Product product{.input = rowsOf(x),
                                   .panels = panels.const_data_ptr<float>(),
                                   .panelWidth = panels.size(1),
                                   .bias = rowsOf(bias).data,
                                   .addend = rowsOf(addend),
                                   .output = output.mutable_data_ptr<float>(),
                                   .rows = x.size(0),
                                   .inputs = weight.size(0),
                                   .outputs = weight.size(1)};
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

void Linear::pack(std::int64_t panelWidth) {
    panels = emptyMatrix(weight, weight.size(0) * ((weight.size(1) + panelWidth - 1) / panelWidth), panelWidth);
    kernels::packPanels(rowsOf(weight), weight.size(0), weight.size(1), panelWidth, panels.mutable_data_ptr<float>());
}

Linear Linear::outputs(std::int64_t first, std::int64_t count) const {
    return {weight.narrow(1, first, count), bias.defined() ? bias.narrow(0, first, count) : bias};
}

Tensor Norm::forward(const Tensor& x) const {
    if (!weight.defined())
        return x;
    if (kind == NormKind::Layer)
        return at::layer_norm(x, weight.sizes(), weight, bias, epsilon);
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
