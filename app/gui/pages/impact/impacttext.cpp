#include "app/gui/pages/impact/impacttext.h"

#include "widgets/look.h"

#include <QObject>

namespace headscope {

QString unitOf(Metric metric) {
    switch (metric) {
    case Metric::Accuracy:
    case Metric::AccuracyNorm:
    case Metric::ExactMatch:
    case Metric::EntityF1:
    case Metric::MacroF1:
    case Metric::Agreement: return QObject::tr("in percent");
    case Metric::Mcc: return "× 100";
    case Metric::Loss:
    case Metric::Kl: return QObject::tr("nats, lower is better");
    case Metric::LogitDifference: return QObject::tr("right minus wrong");
    case Metric::Pearson:
    case Metric::Spearman:
    case Metric::Ndcg:
    case Metric::Mrr:
    case Metric::Cosine: return QObject::tr("1 is best");
    case Metric::Shift:
    case Metric::Perplexity: return QObject::tr("lower is better");
    case Metric::Bleu:
    case Metric::Chrf: break;
    }
    return {};
}

QString caveatOn(Metric metric, const WorkspaceInfo& info) {
    if (info.examples.empty())
        return {};
    QStringList parts;
    if (!info.hasAnswers)
        parts << (info.task->decodes ? QObject::tr("No references.") : QObject::tr("No labels."));
    if (comparesWithDense(metric))
        parts << QObject::tr("This compares with the original model and is not a measure of quality.");
    if (info.task->fillsMasks)
        parts << QObject::tr("Over seeded masks (15% of tokens).");
    return parts.join(' ');
}

QString describeDetails(const Evaluation& evaluation, Task task) {
    const bool isMasked = !evaluation.mask.isEmpty();
    QStringList lines;
    for (const auto& estimate : evaluation.estimates) {
        const auto metric = estimate.metric;
        if (&estimate != evaluation.estimates.data())
            lines << toQString(metricTitle(metric)) + ' ' + formatMetric(estimate.value, metric) +
                         (isMasked ? " (" + formatMetricChange(estimate.change(), metric) + ')' : QString());
        else if (isMasked && !comparesWithDense(metric))
            lines << QObject::tr("Original: %1 on the same examples").arg(formatMetric(estimate.baseline, metric));
    }
    // A causal model is scored on every token, so the one after the last says little.
    if (isMasked && !task->makesNumbers() && (!task->predictsNextToken || evaluation.health))
        lines << QObject::tr("Outputs changed: %1").arg(formatCount(evaluation.changedOutputs));
    if (const auto& health = evaluation.health) {
        const auto counts =
            QObject::tr("%1 empty · %2 capped").arg(formatCount(health->empty), formatCount(health->capped));
        lines << (health->lengthRatio
                      ? QObject::tr("Length ratio %1 · %2").arg(formatNumber(*health->lengthRatio, 3), counts)
                      : counts);
    }
    return lines.join('\n');
}

} // namespace headscope
