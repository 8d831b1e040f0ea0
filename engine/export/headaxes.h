#pragma once

#include "engine/model/architecture.h"

namespace headscope {

/// The dimension of a tensor along which a layer's heads lie, and how it changes from the source to an export.
struct HeadAxis {
    LayerId layer;
    std::int64_t dimension = 0;
    /// Of an output projection, into which gates are folded.
    bool takesGates = false;
    /// In the export. Features that nothing is copied to are zero.
    std::int64_t size = 0;
    /// The source's feature `from[i]` becomes the export's `to[i]`.
    std::vector<std::int64_t> from;
    std::vector<std::int64_t> to;
};

/// By canonical name, for the tensors of one layer of a checkpoint that is to hold the heads `wanted`.
std::map<std::string, HeadAxis> headAxes(const Architecture& architecture, LayerId layer,
                                         const std::vector<HeadId>& wanted);

} // namespace headscope
