#include "engine/core/cut.h"

#include <algorithm>

namespace headscope {

LayerWidths widthsAfter(const Cut& cut, LayerWidths widths) {
    for (const auto& [layer, units] : cut.keptUnits)
        widths[layer].units = static_cast<int>(units.size());
    return widths;
}

bool isAnyNarrowed(const LayerWidths& widths) {
    return std::ranges::any_of(widths, [](const auto& entry) { return entry.second.units < entry.second.whole; });
}

int unitsRemovedBy(const Cut& cut, const LayerWidths& widths) {
    int removed = 0;
    for (const auto& [layer, units] : cut.keptUnits)
        removed += widths.at(layer).units - static_cast<int>(units.size());
    return removed;
}

std::string_view shapesName(Shapes shapes) {
    constexpr std::array<std::string_view, allShapes.size()> names{"any", "stock", "gguf"};
    return names.at(static_cast<std::size_t>(shapes));
}

} // namespace headscope
