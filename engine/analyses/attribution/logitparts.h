#pragma once

#include "engine/analyses/attribution/attribution.h"
#include "engine/circuit/casebatch.h"

namespace headscope {

/// Sums over the batch's cases. `meanUnembedding` is found if a case needs it, and can be passed again.
LogitParts attribute(const CaseBatch& batch, const Pass& pass, Tensor& meanUnembedding);

} // namespace headscope
