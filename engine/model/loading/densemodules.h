#pragma once

#include "engine/model/model.h"

namespace headscope {

/// Gives an embedder its output: the modules after its pooling, or else the identity. They are never trained.
void addDenseModules(Model& model, at::Device device);

} // namespace headscope
