#pragma once

#include "engine/model/variant.h"

/// Between a masked model, whose attention keeps its shapes, and the tensors of the same model with the cut made.
namespace headscope {

/// The variant's output projections that are not the checkpoint's own, as the checkpoint lays them out.
NamedTensors refittedTensorsOf(const Variant& variant);
/// The layers' tensors of the mask's model, without its heads and units. The mask is not a trained one.
NamedTensors studentTensorsOf(const std::shared_ptr<const Model>& model, const HeadMask& mask);
/// The mask that has such tensors as its weights. Heads that are cut keep their queries, keys and values to look at.
HeadMask maskOfStudent(const Model& model, const Cut& cut, const NamedTensors& tensors, const std::string& description);

} // namespace headscope
