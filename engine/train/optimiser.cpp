#include "engine/train/optimiser.h"

#include "engine/model/loading/namedweights.h"

#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/zeros.h>

namespace headscope {
namespace {

// As in Vaswani et al. 2017.
constexpr double meanDecay = 0.9;
constexpr double squareDecay = 0.98;
constexpr double epsilon = 1e-9;
/// So that a bias that starts at zero can move.
constexpr double smallestScale = 0.01;

double scaleOf(const Tensor& values) {
    return std::max(smallestScale, std::sqrt(values.square().mean().item<double>()));
}

} // namespace

Optimiser::Optimiser(const NamedTensors& initial, bool scalesRates) {
    const auto device = initial.empty() ? at::Device(at::kCPU) : initial.begin()->second.device();
    m_gradients = at::zeros({elementCountOf(initial)}, at::TensorOptions(at::kFloat).device(device));
    std::int64_t offset = 0;
    m_parameters = transformed(initial, [&](const std::string& name, const Tensor& tensor) {
        auto values = tensor.contiguous().detach();
        if (values.numel() > 0)
            m_entries.push_back({name, values, values.new_zeros(values.sizes()), values.new_zeros(values.sizes()),
                                 scalesRates ? scaleOf(values) : 1});
        values.requires_grad_().mutable_grad() = m_gradients.narrow(0, offset, values.numel()).view(values.sizes());
        offset += values.numel();
        return values;
    });
}

NamedTensors Optimiser::snapshot() const {
    return transformed(m_parameters, [](const std::string&, const Tensor& values) { return values.detach().clone(); });
}

void Optimiser::update(int step, double learningRate) {
    const auto steps = m_gradients.new_full({}, step);
    for (const auto& entry : m_entries)
        at::_fused_adam_({entry.values.detach()}, {entry.values.grad()}, {entry.mean}, {entry.meanSquare}, {}, {steps},
                         learningRate * entry.rateScale, meanDecay, squareDecay, /*weight_decay=*/0, epsilon,
                         /*amsgrad=*/false, /*maximize=*/false);
}

NamedTensors Optimiser::state() const {
    NamedTensors tensors;
    for (const auto& entry : m_entries) {
        tensors["values/" + entry.name] = entry.values;
        tensors["mean/" + entry.name] = entry.mean;
        tensors["mean_square/" + entry.name] = entry.meanSquare;
    }
    return tensors;
}

} // namespace headscope
