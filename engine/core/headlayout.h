#pragma once

#include "engine/core/headid.h"

#include <map>
#include <set>
#include <vector>

namespace headscope {

/// The heads that a model has. Each layer has its own count, and heads keep their numbers when others are removed.
class HeadLayout {
public:
    void addLayer(LayerId layer, int headCount) { m_headCounts[layer] = headCount; }
    /// Marks a head that was cut out of the checkpoint. Its place stays, but it is no longer among heads().
    void remove(HeadId head) { m_removed.insert(head); }
    const std::set<HeadId>& removedHeads() const { return m_removed; }

    /// Encoder layers first, then decoder, then cross-attention.
    std::vector<LayerId> layers() const;
    std::vector<HeadId> heads() const;
    std::vector<HeadId> heads(LayerId layer) const;
    int layerCount(AttentionKind kind) const;
    /// Removed heads included. Zero for a layer that the model lacks.
    int headCount(LayerId layer) const;
    int widestLayer() const;
    bool contains(HeadId head) const;

private:
    std::map<LayerId, int> m_headCounts;
    std::set<HeadId> m_removed;
};

} // namespace headscope
