#include "app/gui/pages/roles/rolesummary.h"

#include "app/gui/state/paths.h"
#include "widgets/look.h"

namespace headscope {
namespace {

/// Whether what one layer adds to the stream reaches a self-attention layer's input.
bool feeds(LayerId from, LayerId to) {
    const bool fromEncoder = from.kind == AttentionKind::Encoder;
    return fromEncoder == (to.kind == AttentionKind::Encoder) ? from.index < to.index : fromEncoder;
}

std::set<LayerId> changedLayers(const HeadMask& before, const HeadMask& after) {
    std::set<LayerId> layers;
    // A refit may change any layer, from the first on.
    if (before.weights() != after.weights())
        for (const auto kind : attentionKinds)
            layers.insert({kind, 0});
    for (const auto* mask : {&before, &after})
        for (const auto head : mask->offHeads())
            if (before.isOff(head) != after.isOff(head) || before.ablation() != after.ablation())
                layers.insert(head.layer);
    return layers;
}

} // namespace

std::map<HeadId, QString> roleBadges(const RoleAnalysis& roles, const HeadMask& mask) {
    std::map<HeadId, QString> badges;
    for (const auto& test : roles.report->scores)
        if (test.hasRole && !badges[test.head].contains(initialOf(test.role)))
            badges[test.head] += initialOf(test.role);
    const auto changed = changedLayers(roles.subject.mask, mask);
    for (auto& badge : badges) {
        const auto isUpstream = [&badge](LayerId layer) { return feeds(layer, badge.first.layer); };
        badge.second = std::ranges::any_of(changed, isUpstream) ? badge.second.left(1) + '?' : badge.second.left(2);
    }
    return badges;
}

QString describeStaleness(const RoleAnalysis& roles, const HeadMask& mask) {
    return roles.subject.mask.computesSameAs(mask) ? QString()
                                                   : QObject::tr("Out of date: the mask has changed since.");
}

} // namespace headscope
