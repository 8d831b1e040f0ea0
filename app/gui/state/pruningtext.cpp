#include "app/gui/state/pruningtext.h"

#include "app/gui/state/paths.h"
#include "engine/export/exporttext.h"
#include "widgets/estimatetext.h"

#include <QObject>

namespace headscope {
namespace {

/// Three digits, and the factor of a thousand that they are counted in.
QString formatParameters(std::int64_t count) {
    const QStringList units{"", "k", "M", "B"};
    auto value = static_cast<double>(count);
    int unit = 0;
    for (; value >= 999.5 && unit + 1 < units.size(); ++unit)
        value /= 1000;
    const int decimals = unit == 0 || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return formatNumber(value, decimals) + units[unit];
}

QString formatBytes(std::int64_t bytes) {
    return toQString(spellBytes(bytes));
}

QString formatShare(double part, double whole) {
    return formatNumber(whole > 0 ? 100 * part / whole : 0, 0) + '%';
}

QString fileOf(const WorkspaceHandle& set) {
    return fromPath(infoOf(set).request.data.path.filename());
}

QString formatMilliseconds(double seconds) {
    return formatNumber(1000 * seconds, seconds < 0.01 ? 2 : seconds < 0.1 ? 1 : 0) + " ms";
}

QString describeQuality(const CurvePoint& point, Metric metric) {
    const auto& estimate = *point.estimate(metric);
    const auto spell = [metric](double value) { return formatMetric(value, metric); };
    auto text = toQString(metricTitle(metric)) + ' ' + spell(estimate.value);
    if (point.isOriginal())
        return text;
    if (const auto* seeds = point.overSeeds(metric))
        return QObject::tr("%1 with this mask; mean %2, from %3 to %4, over %5 seeds")
            .arg(text, spell(seeds->mean), spell(seeds->lowest), spell(seeds->highest), formatCount(seeds->masks));
    return describeEstimate(estimate);
}

} // namespace

QString describeEstimate(const Estimate& estimate) {
    const auto text = toQString(metricTitle(estimate.metric)) + ' ' + formatMetric(estimate.value, estimate.metric);
    const auto change = formatMetricChange(estimate.change(), estimate.metric);
    return estimate.interval ? QObject::tr("%1 (%2; 95%: %3)").arg(text, change, spellInterval(estimate))
                             : QObject::tr("%1 (%2; no interval below %3 examples)")
                                   .arg(text, change, formatCount(fewestExamplesForInterval));
}

QString methodTitle(const PruningCurve& curve) {
    if (!curve.gates)
        return methodTitle(curve.plan.request.method);
    return curve.gates->mode == GateMode::Frozen ? QObject::tr("gates only") : QObject::tr("gates");
}

QString targetTitle(const GateTarget& target) {
    if (target.lambda)
        return QObject::tr("λ %1").arg(*target.lambda);
    return target.heads ? QObject::tr("keep %1").arg(*target.heads) : QObject::tr("control");
}

QString methodTitle(PruneMethod method) {
    return toQString(pruneMethodName(method));
}

QString kindTitle(AttentionKind kind) {
    switch (kind) {
    case AttentionKind::Encoder: return QObject::tr("encoder");
    case AttentionKind::Decoder: return QObject::tr("decoder");
    case AttentionKind::Cross: break;
    }
    return QObject::tr("cross");
}

QString kindsTitle(const std::set<AttentionKind>& kinds) {
    QStringList titles;
    for (const auto kind : kinds)
        titles << kindTitle(kind);
    return titles.join(" + ");
}

QString curveTitle(const PruningCurve& curve) {
    const auto& request = curve.plan.request;
    QStringList parts{methodTitle(curve)};
    if (!request.kinds.empty())
        parts << kindsTitle(request.kinds);
    if (!request.locked.empty())
        parts << QObject::tr("%1 locked").arg(formatCount(std::ssize(request.locked)));
    return parts.join(", ");
}

QString describeChoice(const PruningCurve& curve, bool isResult) {
    const auto& request = curve.plan.request;
    auto text = QObject::tr("The method %1 chose among %2")
                    .arg(methodTitle(request.method), request.kinds.empty()
                                                          ? QObject::tr("all heads")
                                                          : QObject::tr("the %1 heads").arg(kindsTitle(request.kinds)));
    if (!request.locked.empty())
        text += QObject::tr(" but %1 locked by hand").arg(formatCount(std::ssize(request.locked)));
    if (request.method != PruneMethod::Random)
        text += QObject::tr(", calibrated on %1 examples of %2")
                    .arg(formatCount(curve.split.calibration), fileOf(curve.plan.calibration));
    if (!isResult)
        return text +
               QObject::tr(". This point was picked from its curve on %1.").arg(fileOf(curve.plan.data().reported()));
    if (!request.maxDrop)
        return text + QObject::tr(". The budget was to remove %1 of the %2.")
                          .arg(formatShare(request.share, 1),
                               formatCount(headsOfKinds(request, infoOf(curve.plan.calibration).layout)));
    return text + QObject::tr(". The budget was to lose at most %1 in %2, on %3 selection examples.")
                      .arg(QString::number(*request.maxDrop), toQString(metricTitle(request.metrics.front())),
                           formatCount(curve.split.selection));
}

QString describeFootprint(const Footprint& footprint) {
    return QObject::tr("%1 parameters, %2")
        .arg(formatParameters(footprint.parameters), formatBytes(footprint.fileBytes));
}

QString abbreviateFootprint(const Footprint& footprint) {
    return formatParameters(footprint.parameters) + " · " + formatBytes(footprint.fileBytes);
}

QString describeSavings(const WorkspaceHandle& workspace, const std::set<HeadId>& heads) {
    HeadMask mask;
    for (const auto head : heads)
        mask.setOff(head);
    const int length = typicalLength(infoOf(workspace));
    const auto whole = footprintOf(workspace, {}, length), least = footprintOf(workspace, mask, length);
    const auto saved = whole.fileBytes - least.fileBytes;
    return QObject::tr("Removing heads can save at most\n%2 of %3 (%4), and %5 of the arithmetic at %6 tokens, "
                       "with all %1 removable heads gone.")
        .arg(formatCount(mask.count()), formatBytes(saved), formatBytes(whole.fileBytes),
             formatShare(static_cast<double>(saved), static_cast<double>(whole.fileBytes)),
             formatShare(whole.operations - least.operations, whole.operations), formatCount(length));
}

Tone toneOf(const Headline& headline) {
    if (!headline.verdict || headline.verdict == Verdict::Met)
        return Tone::Plain;
    return headline.verdict == Verdict::Missed ? Tone::Bad : Tone::Caution;
}

QStringList describePoint(const PruningCurve& curve, const CurvePoint& point, Metric metric,
                          const std::optional<Speed>& speed) {
    const auto& request = curve.plan.request;
    const int heads = headsOfKinds(request, infoOf(curve.plan.calibration).layout), off = point.mask().count();
    const auto title = curveTitle(curve) + (point.target ? ", " + targetTitle(*point.target) : QString());
    QStringList lines{point.isOriginal()
                          ? QObject::tr("The original model")
                          : QObject::tr("%1: %2 of %3 heads (%4)")
                                .arg(title, formatCount(off), formatCount(heads), formatShare(off, heads)),
                      describeQuality(point, metric)};
    lines << describeFootprint(point.footprint);
    if (speed)
        lines << QObject::tr("%1 a batch, %2× the original's speed")
                     .arg(formatMilliseconds(speed->pruned.median), formatNumber(speed->speedUp, 2));
    if (!point.weights.empty() && !point.mask().weights())
        lines << (curve.gates ? QObject::tr("its weights were let go to save memory: applying it reads them again")
                              : QObject::tr("its weights were let go to save memory: applying it refits them"));
    return lines;
}

} // namespace headscope
