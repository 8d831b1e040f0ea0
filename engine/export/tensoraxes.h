#pragma once

#include "engine/model/architecture.h"
#include "engine/model/tensor.h"

namespace headscope {

/// The dimension of a tensor along which a layer's heads or units lie, and how it changes when they are cut or padded.
struct TensorAxis {
    LayerId layer;
    std::int64_t dimension = 0;
    /// Of attention's output projection, into which gates are folded.
    bool takesGates = false;
    /// Afterwards. Features that nothing is copied to are zero.
    std::int64_t size = 0;
    /// The feature `from[i]` becomes `to[i]`.
    std::vector<std::int64_t> from;
    std::vector<std::int64_t> to;

    Tensor appliedTo(const Tensor& values) const;
};

/// By canonical name. The checkpoint may lack the biases among them.
using TensorAxes = std::map<std::string, TensorAxis>;

/// For the tensors of one layer that is to hold the heads `wanted`.
TensorAxes headAxes(const Architecture& architecture, LayerId layer, const std::vector<HeadId>& wanted);
/// For the table of a stack's position bias, which has a column for every head of the config.
TensorAxes biasTableAxes(const Architecture& architecture, LayerId layer, const std::vector<HeadId>& wanted);
/// For a feed-forward that is to hold these of its units, and after them zeros up to `width`.
TensorAxes unitAxes(const Architecture& architecture, LayerId layer, const std::vector<int>& units, int width);

} // namespace headscope
