#include "engine/core/headlayout.h"

#include <algorithm>

namespace headscope {

std::vector<LayerId> HeadLayout::layers() const {
    std::vector<LayerId> layers;
    layers.reserve(m_headCounts.size());
    for (const auto& [layer, count] : m_headCounts)
        layers.push_back(layer);
    return layers;
}

std::vector<HeadId> HeadLayout::heads() const {
    std::vector<HeadId> all;
    for (const auto layer : layers())
        for (const auto head : heads(layer))
            all.push_back(head);
    return all;
}

std::vector<HeadId> HeadLayout::heads(LayerId layer) const {
    std::vector<HeadId> heads;
    for (int index = 0; index < headCount(layer); ++index)
        if (contains({layer, index}))
            heads.push_back({layer, index});
    return heads;
}

bool HeadLayout::contains(HeadId head) const {
    return head.index >= 0 && head.index < headCount(head.layer) && !m_removed.contains(head);
}

int HeadLayout::layerCount(AttentionKind kind) const {
    return static_cast<int>(
        std::ranges::count_if(m_headCounts, [kind](const auto& entry) { return entry.first.kind == kind; }));
}

int HeadLayout::headCount(LayerId layer) const {
    const auto found = m_headCounts.find(layer);
    return found == m_headCounts.end() ? 0 : found->second;
}

int HeadLayout::widestLayer() const {
    int widest = 0;
    for (const auto& [layer, count] : m_headCounts)
        widest = std::max(widest, count);
    return widest;
}

} // namespace headscope
