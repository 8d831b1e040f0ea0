#pragma once

#include "engine/model/model.h"

/// Cutting rows and columns out of weights that are in memory. Each keeps its precision.
namespace headscope {

Linear withOutputs(const Linear& linear, const std::vector<std::int64_t>& outputs,
                   Matrix::Use use = Matrix::Use::Products);
Linear withInputs(const Linear& linear, const std::vector<std::int64_t>& inputs);
void keepUnits(FeedForward& feedForward, const std::vector<int>& units);
/// The stream then passes the layer unchanged. Its heads still attend, to no effect.
void bypass(Block& block, const Architecture& architecture);

} // namespace headscope
