#pragma once

#include "engine/core/speed.h"
#include "engine/model/model.h"

namespace headscope {

class StoredWeights;

/// For a model that was just made of these weights.
std::map<std::string, StoredSize> storedSizesOf(const Model& model, const StoredWeights& weights);
/// The model's stored sizes after this cut, too.
std::map<std::string, StoredSize> storedSizesWithout(const Model& model, const Cut& cut);
/// Its parameter count, if its tensors had those sizes.
std::int64_t parameterCountWith(const Model& model, const std::map<std::string, StoredSize>& sizes);

/// `length` is cut to the model's limit.
Footprint footprintOf(const Model& model, const HeadMask& mask, int length);
/// The matrix products of every layer on every token of one example, and of the predictions that are timed.
double operationsAfter(const Cut& cut, const Model& model, int length);

} // namespace headscope
