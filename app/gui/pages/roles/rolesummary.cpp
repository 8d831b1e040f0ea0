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

QChar initialOf(Role role) {
    return toQString(roleName(role)).front().toUpper();
}

std::map<HeadId, QString> roleBadges(const RoleReport& report, const HeadMask& mask) {
    std::map<HeadId, QString> badges;
    for (const auto& test : report.scores)
        if (test.hasRole && !badges[test.head].contains(initialOf(test.role)))
            badges[test.head] += initialOf(test.role);
    const auto changed = changedLayers(report.request.mask, mask);
    for (auto& badge : badges) {
        const auto isUpstream = [&badge](LayerId layer) { return feeds(layer, badge.first.layer); };
        badge.second = std::ranges::any_of(changed, isUpstream) ? badge.second.left(1) + '?' : badge.second.left(2);
    }
    return badges;
}

QString describeRoles(const RoleReport& report) {
    QStringList parts;
    for (const auto role : allRoles) {
        std::set<HeadId> heads;
        for (const auto& test : report.scores)
            if (test.role == role && test.hasRole)
                heads.insert(test.head);
        parts << QString("%1 (%2): %3")
                     .arg(toQString(roleName(role)), initialOf(role),
                          report.untested.contains(role) ? QObject::tr("not tested") : formatCount(std::ssize(heads)));
    }
    return parts.join(" · ");
}

QString describeGaps(const RoleReport& report) {
    QStringList lines;
    for (const auto& [role, reason] : report.untested)
        lines << QObject::tr("%1: not tested, as %2.").arg(toQString(roleName(role)), toQString(reason));
    return lines.join('\n');
}

QString describeSources(const RoleReport& report) {
    const auto& request = report.request;
    QStringList parts{QObject::tr("Tested on %1 sentences").arg(formatCount(report.sentences))};
    if (!report.untested.contains(Role::Syntactic))
        parts << QObject::tr("%1 parses from %2")
                     .arg(formatCount(report.parsedSentences), fromPath(request.conllu.filename()))
              << (request.margin.isRelative ? QObject::tr("margin %1% of the baseline")
                                            : QObject::tr("margin %1 points"))
                     .arg(request.margin.percent);
    if (!report.untested.contains(Role::RareWord))
        parts << QObject::tr("counts from %1").arg(fromPath(std::filesystem::path(report.countedFile).filename()));
    parts << describeMask(request.mask);
    if (!request.mask.isEmpty())
        parts << QObject::tr("ablation: %1").arg(toQString(request.mask.ablation().description()));
    return parts.join(", ") + '.';
}

QString describeStaleness(const RoleReport& report, const HeadMask& mask) {
    return report.request.mask.computesSameAs(mask) ? QString()
                                                    : QObject::tr("Out of date: the mask has changed since.");
}

} // namespace headscope
