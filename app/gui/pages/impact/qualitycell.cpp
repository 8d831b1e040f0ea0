#include "app/gui/pages/impact/qualitycell.h"

#include "widgets/estimatetext.h"
#include "widgets/explanations.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QLabel>
#include <QToolButton>

namespace headscope {

QualityCell::QualityCell(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_metric(compactBox("metric", tr("Metric"))),
      m_resume(quietButton("resume", tr("Resume"))), m_value(lineLabel("value", Tone::Plain, typeScale::figure)),
      m_change(lineLabel("change", Tone::Plain, typeScale::title)),
      m_interval(lineLabel("interval", Tone::Plain, typeScale::small)),
      m_status(lineLabel("status", Tone::Muted, typeScale::small)),
      m_caveat(lineLabel("stripCaveat", Tone::Caution, typeScale::small)) {
    const int character = fontMetrics().averageCharWidth();
    m_metric->setFont(m_status->font());
    m_metric->setFixedHeight(m_status->height() + spacing::usual);
    m_metric->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_resume->setFont(m_status->font());
    m_resume->setFixedHeight(m_metric->height());
    m_value->setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
    auto* choice = new QHBoxLayout;
    choice->addWidget(m_metric, 1);
    choice->addWidget(m_resume);
    auto* figures = new QHBoxLayout;
    figures->setSpacing(spacing::usual);
    figures->addWidget(m_value);
    figures->addWidget(m_change, 1);
    auto* left = new QWidget;
    left->setFixedWidth(character * 30);
    auto* leftColumn = columnIn(left, 0);
    leftColumn->addLayout(choice);
    leftColumn->addLayout(figures);
    auto* right = new QVBoxLayout;
    right->setSpacing(0);
    for (auto* line : {m_interval, m_status, m_caveat})
        right->addWidget(line);
    auto* layout = rowIn(this);
    layout->addWidget(left);
    layout->addLayout(right, 1);

    connect(m_metric, &QComboBox::activated, this,
            [&desk](int index) { desk.document.setMetric(desk.document.info()->availableMetrics().at(index)); });
    connect(m_resume, &QToolButton::clicked, &desk.impact, &LiveImpact::evaluate);
    connect(&desk.impact, &LiveImpact::changed, this, &QualityCell::refresh);
}

void QualityCell::refresh() {
    const auto* info = m_desk.document.info();
    if (!info)
        return;
    const auto metric = m_desk.document.metric();
    QStringList titles;
    for (const auto offered : info->availableMetrics())
        titles << toQString(metricTitle(offered));
    setChoices(m_metric, titles);
    m_metric->setCurrentText(toQString(metricTitle(metric)));
    explainItems(m_metric, info->availableMetrics());
    m_value->setToolTip(explanationOf(metric));
    const auto evaluation = m_desk.impact.evaluation();
    showStatus(evaluation);
    if (evaluation)
        return showFigures(*evaluation);
    m_value->setText(m_desk.impact.isEvaluating() ? "…" : "n/a");
    setTone(m_value, Tone::Muted);
    m_change->clear();
    m_interval->clear();
}

void QualityCell::showFigures(const Evaluation& evaluation) {
    const auto& estimate = evaluation.estimates.front();
    m_value->setText((evaluation.isComplete() ? "" : "≈ ") + formatMetric(estimate.value, estimate.metric));
    setTone(m_value, evaluation.isComplete() ? Tone::Plain : Tone::Muted);
    m_change->setText(evaluation.mask.isEmpty() ? QString() : formatMetricChange(estimate.change(), estimate.metric));
    const auto tone = toneOfChange(estimate);
    setTone(m_change, tone == Tone::Plain && !evaluation.isComplete() ? Tone::Muted : tone);
    m_interval->setText(evaluation.mask.isEmpty() ? tr("The original model") : describeUncertainty(evaluation));
}

void QualityCell::showStatus(const std::optional<Evaluation>& evaluation) {
    const bool hasData = m_desk.document.hasData(), isRunning = m_desk.impact.isEvaluating();
    const bool isFinal = evaluation && evaluation->isComplete();
    m_resume->setVisible(hasData && !isRunning && !isFinal);
    setTone(m_status, isFinal ? Tone::Muted : Tone::Caution);
    if (!hasData)
        m_status->setText(tr("No test set, so nothing is measured."));
    else if (!evaluation)
        m_status->setText(isRunning ? tr("Measuring…") : tr("Not measured."));
    else
        m_status->setText(describeExtent(*evaluation, isRunning));
    QStringList caveats{m_desk.impact.caveat()};
    if (hasData && comparesWithDense(m_desk.document.metric()))
        caveats << tr("Likeness to the original, not quality");
    if (evaluation && !evaluation->placeWarning.empty())
        caveats << tr("Some examples lack the position");
    caveats.removeAll(QString());
    m_caveat->setText(caveats.join(" · "));
}

} // namespace headscope
