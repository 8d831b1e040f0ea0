#pragma once

#include "engine/model/overrides.h"

namespace headscope {

/// The mask with the heads off whose gate is zero, and with weights that have the other gates folded into the output
/// projections. `trained` are that part's tensors, which this takes over; none if the weights were frozen.
HeadMask foldedMask(const Model& model, const std::map<HeadId, float>& gates, NamedTensors trained, WeightScope scope,
                    const std::string& description);

} // namespace headscope
