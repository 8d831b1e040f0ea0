#include "engine/model/loading/densemodules.h"

#include "engine/core/errors.h"
#include "engine/model/loading/storedweights.h"

#include <ATen/ops/eye.h>
#include <ATen/ops/zeros.h>

namespace headscope {
namespace {

Tensor denseTensor(const DenseModule& module, const std::string& name, const std::vector<std::int64_t>& shape) {
    const TensorStore store(module.folder);
    const auto found = store.tensors().find(name);
    if (found == store.tensors().end() || found->second.shape != shape)
        throw InputError(module.folder.string(), " lacks a tensor ", name, " of the shape ", at::IntArrayRef(shape),
                         ". Save the embedder again.");
    return Weight{name, found->second}.read().to(at::kFloat);
}

} // namespace

void addDenseModules(Model& model, at::Device device) {
    const auto& output = model.architecture.output;
    // Modules with no activation between them fold into one.
    auto weight = at::eye(model.architecture.width * std::ssize(output.poolings));
    auto bias = at::zeros({weight.size(0)});
    const auto folded = [&] { return Linear{Matrix(weight.t().to(device), Matrix::Use::Products), bias.to(device)}; };
    for (const auto& module : output.denseModules) {
        const auto own = denseTensor(module, "linear.weight", {module.outputs, weight.size(0)});
        weight = own.mm(weight);
        bias = module.hasBias ? own.mv(bias) + denseTensor(module, "linear.bias", {module.outputs}) : own.mv(bias);
        if (!module.activation)
            continue;
        model.hidden = folded();
        weight = at::eye(module.outputs);
        bias = at::zeros({module.outputs});
    }
    model.output = folded();
}

} // namespace headscope
