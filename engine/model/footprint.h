#pragma once

#include "engine/core/speed.h"
#include "engine/model/model.h"

namespace headscope {

class StoredWeights;

/// For a model that was just made of these weights.
std::map<std::string, StoredSize> storedSizesOf(const Model& model, const StoredWeights& weights);
/// The model's stored sizes once these heads, too, are cut out.
std::map<std::string, StoredSize> storedSizesWithout(const Model& model, const std::set<HeadId>& heads);
/// Its parameter count, if its tensors had those sizes.
std::int64_t parameterCountWith(const Model& model, const std::map<std::string, StoredSize>& sizes);

/// `length` is cut to the model's limit.
Footprint footprintOf(const Model& model, const HeadMask& mask, int length);

} // namespace headscope
