#pragma once

#include "engine/model/loading/weightsource.h"
#include "engine/model/model.h"

namespace headscope {

enum class WeightScope {
    /// The encoder's layers, and its token embedding if the source has that.
    Encoder,
    Whole,
    /// The layers and final norms of both stacks.
    Layers
};

/// Sets those weights of a model whose architecture and precision are set. A table of sinusoids that it has already
/// stays.
void buildWeights(Model& model, WeightSource& source, at::Device device, WeightScope scope);

} // namespace headscope
