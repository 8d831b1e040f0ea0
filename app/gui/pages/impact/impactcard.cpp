#include "app/gui/pages/impact/impactcard.h"

#include "widgets/estimatetext.h"
#include "widgets/explanations.h"
#include "widgets/layouts.h"

#include <QComboBox>
#include <QLabel>
#include <QProgressBar>

namespace headscope {
namespace {

QString unitOf(const ImpactCard::State& state) {
    switch (state.metric) {
    case Metric::Accuracy:
    case Metric::AccuracyNorm:
    case Metric::ExactMatch:
    case Metric::EntityF1:
    case Metric::MacroF1:
    case Metric::Agreement: return "%";
    case Metric::Mcc: return "× 100";
    case Metric::Loss:
    case Metric::Kl: return ImpactCard::tr("nats, lower is better");
    case Metric::LogitDifference: return ImpactCard::tr("right minus wrong");
    case Metric::Pearson:
    case Metric::Spearman:
    case Metric::Ndcg:
    case Metric::Mrr:
    case Metric::Cosine: return ImpactCard::tr("1 is best");
    case Metric::Shift:
    case Metric::Perplexity: return ImpactCard::tr("lower is better");
    case Metric::Bleu:
    case Metric::Chrf: break;
    }
    if (!state.evaluation)
        return {};
    return state.evaluation->beam == 1 ? ImpactCard::tr("greedy search")
                                       : ImpactCard::tr("beam %1").arg(state.evaluation->beam);
}

QString caveatOn(const ImpactCard::State& state) {
    if (!state.hasData)
        return {};
    QStringList parts;
    if (!state.hasAnswers)
        parts << (state.task->decodes ? ImpactCard::tr("No references.") : ImpactCard::tr("No labels."));
    if (comparesWithDense(state.metric))
        parts << ImpactCard::tr("This compares with the dense model and is not a measure of quality.");
    if (state.task->fillsMasks)
        parts << ImpactCard::tr("Over seeded masks (15% of tokens).");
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
            lines << ImpactCard::tr("Original: %1 on the same examples").arg(formatMetric(estimate.baseline, metric));
    }
    // A causal model is scored on every token, so the one after the last says little.
    if (isMasked && !task->makesNumbers() && (!task->predictsNextToken || evaluation.health))
        lines << ImpactCard::tr("Outputs changed: %1").arg(formatCount(evaluation.changedOutputs));
    if (const auto& health = evaluation.health) {
        const auto counts =
            ImpactCard::tr("%1 empty · %2 capped").arg(formatCount(health->empty), formatCount(health->capped));
        lines << (health->lengthRatio
                      ? ImpactCard::tr("Length ratio %1 · %2").arg(formatNumber(*health->lengthRatio, 3), counts)
                      : counts);
    }
    return lines.join('\n');
}

} // namespace

ImpactCard::ImpactCard(QWidget* parent)
    : QWidget(parent), m_metric(new QComboBox), m_unit(plainLabel({}, Tone::Muted)),
      m_ablation(asParagraph(plainLabel())), m_caveat(asParagraph(plainLabel())), m_value(headingLabel({}, 2.3)),
      m_change(headingLabel({}, 1.6)), m_interval(asParagraph(plainLabel())), m_progress(thinProgressBar()),
      m_status(asParagraph(plainLabel())), m_details(asParagraph(plainLabel({}, Tone::Muted))) {
    m_metric->setObjectName("metric");
    m_metric->setAccessibleName(tr("Metric"));
    m_metric->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    connect(m_metric, &QComboBox::activated, this, [this](int index) { emit metricChosen(m_metrics.at(index)); });
    m_unit->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_ablation->setObjectName("ablationNote");
    m_caveat->setObjectName("caveat");
    m_details->setObjectName("details");
    m_value->setObjectName("value");
    m_change->setObjectName("change");
    m_interval->setObjectName("interval");
    m_status->setObjectName("status");
    m_details->setAlignment(Qt::AlignTop);
    m_details->setMinimumHeight(4 * fontMetrics().lineSpacing());

    auto* heading = new QHBoxLayout;
    heading->setSpacing(8);
    heading->addWidget(m_metric);
    heading->addWidget(m_unit, 1);
    auto* figures = new QHBoxLayout;
    figures->addWidget(m_value);
    figures->addStretch();
    figures->addWidget(m_change);
    auto* layout = columnIn(this, 3);
    layout->addLayout(heading);
    layout->addWidget(m_ablation);
    layout->addWidget(m_caveat);
    layout->addLayout(figures);
    layout->addWidget(m_interval);
    layout->addWidget(m_progress);
    layout->addWidget(m_status);
    layout->addWidget(m_details);
}

void ImpactCard::setState(const State& state) {
    m_metrics = state.metrics;
    QStringList titles;
    for (const auto metric : m_metrics)
        titles << toQString(metricTitle(metric));
    setChoices(m_metric, titles);
    m_metric->setCurrentText(toQString(metricTitle(state.metric)));
    explainItems(m_metric, m_metrics);
    m_value->setToolTip(explanationOf(state.metric));
    m_unit->setText(unitOf(state));
    m_caveat->setText(caveatOn(state));
    m_caveat->setVisible(!m_caveat->text().isEmpty());
    setTone(m_caveat, state.hasAnswers ? Tone::Muted : Tone::Caution);
    showAblation(state);
    showStatus(state);
    if (state.evaluation) {
        showFigures(*state.evaluation, state.task);
        return;
    }
    m_value->setText(state.isRunning ? "…" : "n/a");
    setTone(m_value, Tone::Muted);
    m_change->clear();
    m_interval->setText(" ");
    m_details->clear();
}

void ImpactCard::showFigures(const Evaluation& evaluation, Task task) {
    const auto& estimate = evaluation.estimates.front();
    const QString roughly = evaluation.isComplete() ? "" : "≈ ";
    m_value->setText(roughly + formatMetric(estimate.value, estimate.metric));
    setTone(m_value, evaluation.isComplete() ? Tone::Plain : Tone::Muted);
    m_change->setText(evaluation.mask.isEmpty() ? QString()
                                                : roughly + formatMetricChange(estimate.change(), estimate.metric));
    setTone(m_change, toneOfChange(estimate));
    m_interval->setText(evaluation.mask.isEmpty() ? tr("Original model. Click a head to switch it off.")
                                                  : describeUncertainty(evaluation));
    m_details->setText(describeDetails(evaluation, task));
}

void ImpactCard::showAblation(const State& state) {
    m_ablation->setVisible(state.preparing || state.ablation.kind != AblationKind::Zero);
    setTone(m_ablation, state.preparing ? Tone::Caution : Tone::Plain);
    const auto current = toQString(state.ablation.description());
    m_ablation->setText(
        state.preparing
            ? tr("Preparing %1 ablation. Until then: %2").arg(toQString(ablationName(*state.preparing)), current)
            : tr("Ablation: %1").arg(current));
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
    else
        m_status->setText(describeExtent(*evaluation, state.isRunning));
}

} // namespace headscope
