#pragma once

#include "engine/core/example.h"
#include "engine/model/forcedbatch.h"
#include "engine/model/predictions.h"
#include "engine/task/inputencoder.h"
#include "engine/task/outcome.h"

namespace headscope {

// Embedders, rerankers and regression models.

/// A text, a pair, or a query with each of its passages.
EncodedExample encodeScored(const Example& example, const InputEncoder& encoder);

/// The dot product of each item's first row with each of its others.
Tensor productsWithFirst(const ForcedBatch& batch, const Tensor& rows);
/// From the batch's predicting states.
std::vector<Outcome> numberOutcomes(const ForcedBatch& batch, const std::vector<Item>& items, const Tensor& states,
                                    const DenseStates& dense);

} // namespace headscope
