#pragma once

#include "engine/core/headid.h"

#include <map>
#include <set>
#include <vector>

namespace headscope {

/// A whole layer, and its feed-forward, go by the name of its self-attention.
inline LayerId blockOf(LayerId layer) {
    return {layer.kind == AttentionKind::Cross ? AttentionKind::Decoder : layer.kind, layer.index};
}

/// What is taken out of a model to make it faster.
struct Cut {
    std::set<HeadId> heads;
    /// For each feed-forward that is narrowed, the units that stay, ascending.
    std::map<LayerId, std::vector<int>> keptUnits;
    /// The stream passes these unchanged. They keep no head and no unit, and none is the first of its stack.
    std::set<LayerId> removedLayers;

    bool goesBeyondHeads() const { return !keptUnits.empty(); }
    bool removes(LayerId layer) const { return removedLayers.contains(blockOf(layer)); }
    bool operator==(const Cut&) const = default;
};

/// A feed-forward's units, and how many its config gives it.
struct LayerWidth {
    int units = 0;
    int whole = 0;

    bool operator==(const LayerWidth&) const = default;
};

using LayerWidths = std::map<LayerId, LayerWidth>;

LayerWidths widthsAfter(const Cut& cut, LayerWidths widths);
bool isAnyNarrowed(const LayerWidths& widths);
int unitsRemovedBy(const Cut& cut, const LayerWidths& widths);

/// The shapes to which a search keeps.
enum class Shapes {
    Any,
    /// Those that the family's config can state.
    Stock,
    /// Those that llama.cpp runs without padding.
    Gguf
};

inline constexpr std::array allShapes{Shapes::Any, Shapes::Stock, Shapes::Gguf};

/// "any", "stock" or "gguf".
std::string_view shapesName(Shapes shapes);

} // namespace headscope
