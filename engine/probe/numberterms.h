#pragma once

#include "engine/model/forcedbatch.h"

namespace headscope {

/// What head scores explain where a model makes numbers: terms that add up to each item's score or cosine, or in a
/// ranking to the relevant passages' lead. Of a single embedding, that is its part along a seeded direction.
/// For a relevance, lengths count as constants, and a single embedding is taken along itself.
Tensor numberTerms(const ForcedBatch& batch, const std::vector<Item>& items, const Tensor& outputs,
                   bool isRelevance = false);

} // namespace headscope
