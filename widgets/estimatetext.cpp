#include "widgets/estimatetext.h"

#include "engine/core/wording.h"

#include <QObject>
#include <cmath>

namespace headscope {

Tone toneOfChange(const Estimate& estimate) {
    if (!estimate.interval || (estimate.interval->low <= 0 && estimate.interval->high >= 0))
        return Tone::Plain;
    // Unlike the dense model is not the same as worse.
    if (comparesWithDense(estimate.metric))
        return Tone::Caution;
    return (estimate.change() > 0) != isLowerBetter(estimate.metric) ? Tone::Good : Tone::Bad;
}

QString spellInterval(const Estimate& estimate) {
    if (!estimate.interval)
        return {};
    return QObject::tr("%1 to %2")
        .arg(formatMetricChange(estimate.interval->low, estimate.metric),
             formatMetricChange(estimate.interval->high, estimate.metric));
}

QString describeUncertainty(const Evaluation& evaluation) {
    const auto& estimate = evaluation.estimates.front();
    if (!estimate.interval)
        return QObject::tr("No interval below %1 examples.").arg(fewestExamplesForInterval);
    auto text = QObject::tr("95% interval %1").arg(spellInterval(estimate));
    // A p-value that is watched until it looks small means nothing.
    if (evaluation.isComplete() && estimate.pValue)
        text += *estimate.pValue < 0.001 ? " · p < 0.001" : " · p = " + formatNumber(*estimate.pValue, 3);
    return text;
}

QString describeExtent(const Evaluation& evaluation, bool isRunning) {
    if (evaluation.isComplete())
        return QObject::tr("Final, on all examples (%1)").arg(formatCount(evaluation.total));
    return (isRunning ? QObject::tr("Estimate from %1 of %2 examples") : QObject::tr("Stopped at %1 of %2 examples"))
        .arg(formatCount(evaluation.done), formatCount(evaluation.total));
}

QString describeMaskInFull(const HeadMask& mask) {
    return toQString(spellMaskInFull(mask));
}

QString describeChange(const Estimate& estimate) {
    const auto spell = [&estimate](double change) { return formatMetricChange(change, estimate.metric); };
    if (!estimate.interval)
        return spell(estimate.change());
    return QObject::tr("%1 (%2 to %3)")
        .arg(spell(estimate.change()), spell(estimate.interval->low), spell(estimate.interval->high));
}

QString shortNumber(std::optional<double> number) {
    return toQString(spellShort(number));
}

QString changeTitle(Metric metric) {
    return QObject::tr("change in %1").arg(toQString(metricTitle(metric)));
}

} // namespace headscope
