#include "app/gui/controls/pruningtext.h"

#include "app/gui/state/paths.h"
#include "engine/core/wording.h"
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

QString plainTitleOf(PruneMethod method) {
    switch (method) {
    case PruneMethod::Refit: return QObject::tr("Cut and refit");
    case PruneMethod::Michel: return QObject::tr("Importance, scored once");
    case PruneMethod::Iterative: return QObject::tr("Importance, scored anew");
    case PruneMethod::Random: break;
    }
    return QObject::tr("Random order");
}

QString plainTitleOf(const PruningCurve& curve) {
    const auto title = toQString(curve.title());
    return curve.gates ? title.front().toUpper() + title.mid(1)
                       : plainTitleOf(*curve.method()) + title.mid(std::ssize(curve.methodTitle()));
}

QString targetTitle(const GateTarget& target) {
    if (target.lambda)
        return QObject::tr("λ %1").arg(*target.lambda);
    return target.heads ? QObject::tr("keep %1").arg(*target.heads) : QObject::tr("control");
}

QString describeFootprint(const Footprint& footprint) {
    return QObject::tr("%1 parameters, %2")
        .arg(formatParameters(footprint.parameters), formatBytes(footprint.fileBytes));
}

QString abbreviateFootprint(const Footprint& footprint) {
    return formatParameters(footprint.parameters) + " · " + formatBytes(footprint.fileBytes);
}

QString describeSavings(const WorkspaceHandle& workspace, const std::set<HeadId>& heads) {
    const HeadMask mask(heads);
    const int length = typicalLength(infoOf(workspace));
    const auto whole = footprintOf(workspace, {}, length), least = footprintOf(workspace, mask, length);
    const auto saved = whole.fileBytes - least.fileBytes;
    return QObject::tr("Removing heads can save at most %2 of %3 (%4), and %5 of the arithmetic at %6 tokens, "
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
    const auto title = plainTitleOf(curve) + (point.target ? ", " + targetTitle(*point.target) : QString());
    QStringList lines{point.isOriginal() ? QObject::tr("The original model")
                      : request.aimsAtSpeed()
                          ? QObject::tr("%1: without %2")
                                .arg(title, toQString(spellCut(point.measured.cut, infoOf(curve.plan.calibration))))
                          : QObject::tr("%1: %2 of %3 heads (%4)")
                                .arg(title, formatCount(off), formatCount(heads), formatShare(off, heads)),
                      describeQuality(point, metric)};
    if (point.measured.distillation)
        lines << toQString(point.weights);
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
