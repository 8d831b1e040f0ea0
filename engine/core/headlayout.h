#pragma once

#include "engine/core/headid.h"

#include <map>
#include <vector>

namespace headscope {

/// The heads that a model has. Each layer has its own count.
class HeadLayout {
public:
    void addLayer(LayerId layer, int headCount) { m_headCounts[layer] = headCount; }

    /// Encoder layers first, then decoder, then cross-attention.
    std::vector<LayerId> layers() const;
    std::vector<HeadId> heads() const;
    std::vector<HeadId> heads(LayerId layer) const;
    int layerCount(AttentionKind kind) const;
    /// Zero for a layer that the model lacks.
    int headCount(LayerId layer) const;
    int widestLayer() const;
    bool contains(HeadId head) const { return head.index >= 0 && head.index < headCount(head.layer); }

private:
    std::map<LayerId, int> m_headCounts;
};

} // namespace headscope
