#pragma once

#include "engine/model/tensor.h"

namespace headscope {

/// Makes the memory of a freed CPU tensor serve the next ones, so that the process stops growing however long a job
/// runs. Call it before any tensor is computed with.
void reuseTensorMemory();

/// On the CPU. Where the system grants huge pages, a panel is not scattered unevenly over the cache's sets.
Tensor emptyOnHugePages(at::IntArrayRef shape, at::ScalarType type = at::kFloat);

} // namespace headscope
