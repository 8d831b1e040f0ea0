#pragma once

#include "engine/export/exportrequest.h"
#include "engine/model/architecture.h"

namespace headscope {

/// What an export's tensors hold, in the source's numbering. Heads that are off and units beyond those kept are zeros.
struct ExportShape {
    HeadLayout layout;
    LayerWidths widths;
    std::set<LayerId> droppedLayers;

    /// Once the dropped ones before it are gone.
    LayerId renumbered(LayerId layer) const;
    /// Those of the layers that stay, renumbered.
    HeadLayout renumberedLayout() const;
    LayerWidths renumberedWidths() const;
};

/// The smallest that the format allows. Throws InputError if it cannot hold the cut, or a stock one would save nothing.
ExportShape exportShapeOf(const Architecture& source, const Cut& cut, ExportFormat format);

} // namespace headscope
