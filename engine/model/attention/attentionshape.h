#pragma once

#include "engine/model/model.h"

/// What loading a layer and cutting heads out of one must agree on.
namespace headscope {

/// Sets the layer's heads, and the widths and the maps that follow from them. Its weights are left as they are.
void setHeads(Attention& attention, std::vector<HeadId> heads, const Architecture& architecture, at::Device device);
/// The layout for the layer's query, key and value weights.
Matrix::Use useOfInput(const Architecture& architecture, LayerId layer);

} // namespace headscope
