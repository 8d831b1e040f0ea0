#include "engine/export/exportshape.h"

#include "engine/core/errors.h"
#include "engine/model/families/statableshapes.h"

#include <algorithm>

namespace headscope {
namespace {

/// By layer, the groups of heads that it holds.
using HeadGroups = std::map<LayerId, std::set<int>>;

HeadLayout wholeLayoutOf(Architecture architecture) {
    architecture.removedHeads.clear();
    return architecture.headLayout();
}

void evenOut(HeadGroups& groups, const Architecture& source, const ShapeRules& rules) {
    for (auto& [layer, own] : groups)
        for (const auto& [other, theirs] : groups)
            if (rules.sharesHeads && layer.kind != AttentionKind::Cross && layer.kind == other.kind)
                own.insert(theirs.begin(), theirs.end());
    std::size_t most = 1;
    for (const auto& [layer, own] : groups)
        most = std::max(most, own.size());
    const auto& stack = source.inputStack();
    const std::size_t groupSize = groupSizeOf(stack);
    while (rules.headsDivideWidth && std::cmp_less(most * groupSize, stack.heads) &&
           source.width % (most * groupSize) != 0)
        ++most;
    for (auto& [layer, own] : groups)
        for (int group = 0; own.size() < most; ++group)
            own.insert(group);
}

HeadLayout layoutFor(const Architecture& source, const Cut& cut, const ShapeRules& rules) {
    auto layout = wholeLayoutOf(source);
    const auto groupOf = [&](HeadId head) {
        return head.index / (rules.cutsWholeGroups ? groupSizeOf(source.stackOf(head.layer.kind)) : 1);
    };
    HeadGroups groups;
    const auto held = source.headLayout();
    for (const auto layer : held.layers()) {
        if (cut.removes(layer))
            continue;
        auto& own = groups[layer];
        for (const auto head : held.heads(layer))
            if (!cut.heads.contains(head))
                own.insert(groupOf(head));
        if (own.empty() && !rules.isEven && !(layer.index == 0 ? rules.allowsHeadlessStart : rules.allowsHeadless))
            own.insert(0);
    }
    if (rules.isEven)
        evenOut(groups, source, rules);
    for (const auto head : layout.heads())
        if (cut.removes(head.layer) || !groups.at(head.layer).contains(groupOf(head)))
            layout.remove(head);
    return layout;
}

LayerWidths widthsFor(const Architecture& source, const Cut& cut, const ShapeRules& rules) {
    auto widths = widthsAfter(cut, source.widths());
    const auto stackOf = [&rules](LayerId layer) {
        return rules.stacksShareUnits ? AttentionKind::Encoder : layer.kind;
    };
    std::map<AttentionKind, int> widest;
    for (const auto& [layer, width] : widths)
        widest[stackOf(layer)] = std::max(widest[stackOf(layer)], width.units);
    for (auto& [layer, width] : widths) {
        const int least = std::max(rules.isEven ? widest.at(stackOf(layer)) : width.units, rules.allowsNoUnits ? 0 : 1);
        width.units = std::min(width.whole, (least + rules.unitStep - 1) / rules.unitStep * rules.unitStep);
    }
    return widths;
}

} // namespace

LayerId ExportShape::renumbered(LayerId layer) const {
    const auto block = blockOf(layer);
    const auto isBefore = [block](LayerId other) { return other.kind == block.kind && other.index < block.index; };
    return {layer.kind, layer.index - static_cast<int>(std::ranges::count_if(droppedLayers, isBefore))};
}

HeadLayout ExportShape::renumberedLayout() const {
    HeadLayout result;
    for (const auto layer : layout.layers())
        if (!droppedLayers.contains(blockOf(layer)))
            result.addLayer(renumbered(layer), layout.headCount(layer));
    for (const auto head : layout.removedHeads())
        if (!droppedLayers.contains(blockOf(head.layer)))
            result.remove({renumbered(head.layer), head.index});
    return result;
}

LayerWidths ExportShape::renumberedWidths() const {
    LayerWidths result;
    for (const auto& [layer, width] : widths)
        if (!droppedLayers.contains(layer))
            result[renumbered(layer)] = width;
    return result;
}

ExportShape exportShapeOf(const Architecture& source, const Cut& cut, ExportFormat format) {
    if (format == ExportFormat::Compatible) {
        if (!cut.removedLayers.empty())
            throw InputError("The compatible format cannot leave out a layer. Export as stock or compact.");
        auto widths = source.widths();
        for (auto& [layer, width] : widths)
            width.units = width.whole;
        return {wholeLayoutOf(source), widths};
    }
    const auto rules = shapeRulesOf(source, shapesOf(format));
    if (!cut.removedLayers.empty() && !rules.removesLayers)
        throw InputError("In this model a layer's attention depends on its number, so none can be left out.");
    if (format != ExportFormat::Stock &&
        !std::ranges::all_of(cut.heads, [&](HeadId head) { return cut.removes(head.layer); }))
        source.requireSeparableHeads();
    ExportShape shape{rules.cutsHeads ? layoutFor(source, cut, rules) : wholeLayoutOf(source),
                      widthsFor(source, cut, rules), cut.removedLayers};
    if (format == ExportFormat::Stock && shape.droppedLayers.empty() && shape.layout.removedHeads().empty() &&
        !isAnyNarrowed(shape.widths))
        throw InputError("A stock export of this model would be no smaller: a ", source.family,
                         " config gives all layers ",
                         rules.cutsHeads ? "as many heads and units as the fullest has"
                                         : "all their heads, and as many units as the widest has",
                         ". Prune for a speed-up in stock shapes, or export in the compact format.");
    return shape;
}

} // namespace headscope
