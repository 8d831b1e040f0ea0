#include "widgets/impactcard.h"

#include "widgets/look.h"

#include <QLabel>
#include <QProgressBar>
#include <QVBoxLayout>

namespace headscope {
namespace {

/// Coloured only once the interval excludes zero.
Tone toneOf(const Estimate& estimate) {
    if (!estimate.interval || (estimate.interval->low <= 0 && estimate.interval->high >= 0))
        return Tone::Plain;
    return (estimate.change() > 0) != (estimate.metric == Metric::Loss) ? Tone::Good : Tone::Bad;
}

QString describeInterval(const Evaluation& evaluation) {
    const auto& estimate = evaluation.estimates.front();
    if (evaluation.mask.isEmpty())
        return ImpactCard::tr("Original model. Click a head to switch it off.");
    if (!estimate.interval)
        return ImpactCard::tr("No interval below %1 examples.").arg(fewestExamplesForInterval);
    const int decimals = metricDecimals(estimate.metric);
    auto text =
        ImpactCard::tr("95% interval %1 to %2")
            .arg(formatChange(estimate.interval->low, decimals), formatChange(estimate.interval->high, decimals));
    // A p-value that is watched until it looks small means nothing.
    if (evaluation.isComplete() && estimate.pValue)
        text += *estimate.pValue < 0.001 ? " · p < 0.001" : " · p = " + formatNumber(*estimate.pValue, 3);
    return text;
}

QString describeDetails(const Evaluation& evaluation) {
    const bool isMasked = !evaluation.mask.isEmpty();
    QStringList lines;
    for (const auto& estimate : evaluation.estimates) {
        const int decimals = metricDecimals(estimate.metric);
        const auto title = toQString(metricTitle(estimate.metric));
        if (&estimate != evaluation.estimates.data())
            lines << title + ' ' + formatNumber(estimate.value, decimals) +
                         (isMasked ? " (" + formatChange(estimate.change(), decimals) + ')' : QString());
        else if (isMasked)
            lines << ImpactCard::tr("Original: %1 on the same examples").arg(formatNumber(estimate.baseline, decimals));
    }
    if (isMasked)
        lines << ImpactCard::tr("Outputs changed: %1").arg(formatCount(evaluation.changedOutputs));
    if (const auto& health = evaluation.health)
        lines << ImpactCard::tr("Length ratio %1 · %2 empty · %3 capped")
                     .arg(health->lengthRatio ? formatNumber(*health->lengthRatio, 3) : "n/a",
                          formatCount(health->empty), formatCount(health->capped));
    return lines.join('\n');
}

} // namespace

ImpactCard::ImpactCard(QWidget* parent)
    : QWidget(parent), m_metric(plainLabel({}, Tone::Muted)), m_value(headingLabel({}, 2.3)),
      m_change(headingLabel({}, 1.6)), m_interval(asParagraph(plainLabel())), m_progress(thinProgressBar()),
      m_status(asParagraph(plainLabel())), m_details(asParagraph(plainLabel({}, Tone::Muted))) {
    m_value->setObjectName("value");
    m_change->setObjectName("change");
    m_interval->setObjectName("interval");
    m_status->setObjectName("status");
    m_details->setAlignment(Qt::AlignTop);
    m_details->setMinimumHeight(4 * fontMetrics().lineSpacing());

    auto* figures = new QHBoxLayout;
    figures->addWidget(m_value);
    figures->addStretch();
    figures->addWidget(m_change);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(3);
    layout->addWidget(m_metric);
    layout->addLayout(figures);
    layout->addWidget(m_interval);
    layout->addWidget(m_progress);
    layout->addWidget(m_status);
    layout->addWidget(m_details);
}

void ImpactCard::setState(const State& state) {
    m_metric->setText(toQString(metricTitle(state.metric)) + (state.metric == Metric::Accuracy ? ", %" : ""));
    showStatus(state);
    if (state.evaluation) {
        showFigures(*state.evaluation);
        return;
    }
    m_value->setText(state.isRunning ? "…" : "n/a");
    setTone(m_value, Tone::Muted);
    m_change->clear();
    m_interval->setText(" ");
    m_details->clear();
}

void ImpactCard::showFigures(const Evaluation& evaluation) {
    const auto& estimate = evaluation.estimates.front();
    const int decimals = metricDecimals(estimate.metric);
    const QString roughly = evaluation.isComplete() ? "" : "≈ ";
    if (evaluation.health)
        m_metric->setText(tr("%1, %2").arg(
            m_metric->text(), evaluation.beam == 1 ? tr("greedy search") : tr("beam %1").arg(evaluation.beam)));
    m_value->setText(roughly + formatNumber(estimate.value, decimals));
    setTone(m_value, evaluation.isComplete() ? Tone::Plain : Tone::Muted);
    m_change->setText(evaluation.mask.isEmpty() ? QString() : roughly + formatChange(estimate.change(), decimals));
    setTone(m_change, toneOf(estimate));
    m_interval->setText(describeInterval(evaluation));
    m_details->setText(describeDetails(evaluation));
}

void ImpactCard::showStatus(const State& state) {
    const auto& evaluation = state.evaluation;
    const bool isFinal = evaluation && evaluation->isComplete();
    m_progress->setVisible(state.hasData && !isFinal);
    setFraction(m_progress, evaluation ? evaluation->done : 0, evaluation ? evaluation->total : 1);
    setTone(m_status, isFinal ? Tone::Muted : Tone::Caution);
    if (!state.hasData)
        m_status->setText(tr("No test set. Add one with File > Open."));
    else if (!evaluation)
        m_status->setText(state.isRunning ? tr("Measuring…") : tr("Not measured."));
    else if (isFinal)
        m_status->setText(tr("Final, on all examples (%1)").arg(formatCount(evaluation->total)));
    else
        m_status->setText((state.isRunning ? tr("Estimate from %1 of %2 examples") : tr("Stopped at %1 of %2 examples"))
                              .arg(formatCount(evaluation->done), formatCount(evaluation->total)));
}

} // namespace headscope
