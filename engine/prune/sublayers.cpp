#include "engine/prune/sublayers.h"

#include <numeric>

namespace headscope {
namespace {

/// Kernels work in blocks, so widths between multiples of this gain little.
constexpr int usualUnitStep = 32;
constexpr int fewestUnitLevels = 8;

class ChoiceLister {
public:
    ChoiceLister(const Cut& cut, const Model& model, const PruneRequest& request, const ShapeRules& rules)
        : m_cut(cut), m_architecture(model.architecture), m_layout(m_architecture.headLayout()), m_request(request),
          m_rules(rules) {}

    LayerChoices choicesOf(LayerId layer) const {
        LayerChoices choices{layer, {attention(layer)}};
        if (layer.kind == AttentionKind::Decoder && m_architecture.hasBothStacks())
            choices.sublayers.push_back(attention({AttentionKind::Cross, layer.index}));
        const auto isFree = [this](const Sublayer& sublayer) {
            const auto isLocked = [this](HeadId head) { return m_request.locked.contains(head); };
            return isOfKinds(sublayer.branch.layer) &&
                   std::ranges::none_of(m_layout.heads(sublayer.branch.layer), isLocked);
        };
        choices.isRemovable = m_request.mayRemove(PrunedPart::Layers) && m_rules.removesLayers && layer.index > 0 &&
                              std::ranges::all_of(choices.sublayers, isFree);
        choices.sublayers.push_back(feedForward(layer));
        return choices;
    }

private:
    bool isOfKinds(LayerId layer) const { return m_request.kinds.empty() || m_request.kinds.contains(layer.kind); }

    /// The layers that must keep the same heads as this one.
    std::vector<LayerId> peersOf(LayerId layer) const {
        if (!m_rules.sharesHeads || layer.kind == AttentionKind::Cross)
            return {layer};
        auto peers = m_layout.layers();
        std::erase_if(peers, [&](LayerId other) { return other.kind != layer.kind; });
        return peers;
    }

    Sublayer attention(LayerId layer) const {
        const int groupSize = m_rules.cutsWholeGroups ? groupSizeOf(m_architecture.stackOf(layer.kind)) : 1;
        std::map<int, Sublayer::Part> groups;
        std::set<int> locked;
        for (const auto peer : peersOf(layer)) {
            for (const auto head : m_layout.heads(peer)) {
                if (m_cut.heads.contains(head))
                    continue;
                // A part that only a peer has is empty here.
                auto& part = groups[head.index / groupSize];
                if (peer == layer)
                    part.push_back(head.index);
                if (m_request.locked.contains(head))
                    locked.insert(head.index / groupSize);
            }
        }
        Sublayer sublayer{.branch = {layer}, .lockedParts = static_cast<int>(locked.size())};
        for (const bool isLocked : {true, false})
            for (const auto& [group, part] : groups)
                if (locked.contains(group) == isLocked)
                    sublayer.parts.push_back(part);
        const int count = static_cast<int>(groups.size());
        const bool mayBeEmpty = layer.index == 0 ? m_rules.allowsHeadlessStart : m_rules.allowsHeadless;
        if (m_request.mayRemove(PrunedPart::Heads) && m_rules.cutsHeads && isOfKinds(layer))
            for (int kept = std::max(sublayer.lockedParts, mayBeEmpty ? 0 : 1); kept < count; ++kept)
                if (!m_rules.headsDivideWidth || m_architecture.width % (kept * groupSize) == 0)
                    sublayer.levels.push_back(kept);
        sublayer.levels.push_back(count);
        return sublayer;
    }

    Sublayer feedForward(LayerId layer) const {
        std::vector<int> units(m_architecture.unitsOf(layer));
        std::iota(units.begin(), units.end(), 0);
        if (m_cut.keptUnits.contains(layer))
            units = m_cut.keptUnits.at(layer);
        Sublayer sublayer{.branch = {layer, true}};
        for (const int unit : units)
            sublayer.parts.push_back({unit});
        const int whole = m_architecture.stackOf(layer.kind).feedForwardSize;
        const int step = std::max(m_rules.unitStep, std::min(whole / fewestUnitLevels, usualUnitStep));
        if (m_request.mayRemove(PrunedPart::Units) && isOfKinds(layer))
            for (int kept = m_rules.allowsNoUnits ? 0 : step; kept < std::ssize(units); kept += step)
                sublayer.levels.push_back(kept);
        sublayer.levels.push_back(static_cast<int>(units.size()));
        return sublayer;
    }

    const Cut& m_cut;
    const Architecture& m_architecture;
    HeadLayout m_layout;
    const PruneRequest& m_request;
    const ShapeRules& m_rules;
};

} // namespace

int Sublayer::sizeOf(int kept) const {
    if (branch.isFeedForward)
        return kept;
    return std::accumulate(parts.begin(), parts.begin() + kept, 0,
                           [](int heads, const Part& part) { return heads + static_cast<int>(part.size()); });
}

std::vector<LayerChoices> choicesAfter(const Cut& cut, const Model& model, const PruneRequest& request,
                                       const ShapeRules& rules) {
    const ChoiceLister lister(cut, model, request, rules);
    std::vector<LayerChoices> layers;
    for (const auto& [layer, width] : model.architecture.widths())
        if (!cut.removes(layer))
            layers.push_back(lister.choicesOf(layer));
    return layers;
}

} // namespace headscope
