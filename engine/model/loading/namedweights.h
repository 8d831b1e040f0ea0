#pragma once

#include "engine/model/loading/modelbuilder.h"

/// Weights as a checkpoint holds them, by canonical name, which is the form in which they are trained and saved.
/// Tied names share one tensor.
namespace headscope {

/// Where tensors come from that are not at hand.
struct TensorSupply {
    std::function<bool(const std::string& name)> has;
    /// `shape` is what the model expects.
    std::function<Tensor(const std::string& name, at::IntArrayRef shape)> make;
};

/// The tensors that this part of such a model is made of. Tables of sinusoids are none of them.
NamedTensors collectTensors(Model model, const TensorSupply& supply, at::Device device, WeightScope scope);
/// The same of an open model, read again from its files. An embedding that serves outside the scope is left out.
NamedTensors storedTensorsOf(const Model& model, WeightScope scope);

/// `base` with that part made of these tensors. It is differentiable in those that need a gradient.
std::shared_ptr<Model> modelWith(const Model& base, const NamedTensors& tensors, WeightScope scope);

/// Calls `change` once for each tensor, so that tied names stay tied.
NamedTensors transformed(const NamedTensors& tensors,
                         const std::function<Tensor(const std::string& name, const Tensor&)>& change);
/// Tied tensors count once.
std::int64_t elementCountOf(const NamedTensors& tensors);

} // namespace headscope
