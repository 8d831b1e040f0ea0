#include "app/gui/pages/impact/heldoutsection.h"

#include "engine/study/maskuse.h"
#include "widgets/estimatetext.h"
#include "widgets/layouts.h"

#include <QLabel>
#include <QPushButton>

namespace headscope {

HeldOutSection::HeldOutSection(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_set(asParagraph(plainLabel({}, Tone::Muted))),
      m_figure(asParagraph(headingLabel({}))), m_status(asParagraph(plainLabel())), m_confirm(new QPushButton) {
    m_set->setObjectName("heldOutSet");
    m_figure->setObjectName("heldOutFigure");
    m_status->setObjectName("heldOutStatus");
    m_confirm->setObjectName("confirm");
    auto* layout = columnIn(this, 0);
    for (auto* part : std::initializer_list<QWidget*>{m_set, m_figure, m_status, m_confirm})
        layout->addWidget(part);
    hide();

    connect(m_confirm, &QPushButton::clicked, &desk.impact, &LiveImpact::confirm);
    connect(&desk.impact, &LiveImpact::changed, this, &HeldOutSection::refresh);
    for (const auto signal : {&Document::secondSetChanged, &Document::scoringChanged})
        connect(&desk.document, signal, this, &HeldOutSection::refresh);
}

void HeldOutSection::refresh() {
    const auto second = m_desk.document.secondSet();
    setVisible(second != nullptr);
    if (!second)
        return;
    const auto evaluation = m_desk.impact.confirmation();
    const bool isConfirming = m_desk.impact.isConfirming();
    const auto name = m_desk.document.nameOf(second), reason = reasonAgainstHeldOut();
    m_set->setText(reason.isEmpty() ? tr("Held out: %1").arg(name) : tr("On %1, not held out: %2").arg(name, reason));
    m_set->setVisible(evaluation || isConfirming);
    m_figure->setVisible(evaluation.has_value());
    m_status->setVisible(evaluation || isConfirming);
    m_confirm->setVisible(!isConfirming && (!evaluation || !evaluation->isComplete()));
    m_confirm->setText(reason.isEmpty() ? tr("Confirm on the second set") : tr("Measure on the second set"));
    m_confirm->setToolTip(plainToolTip(tr("Measure this mask on %1").arg(name)));
    if (evaluation)
        return showFigure(*evaluation);
    m_status->setText(tr("Measuring…"));
    setTone(m_status, Tone::Caution);
}

QString HeldOutSection::reasonAgainstHeldOut() const {
    const auto& document = m_desk.document;
    const auto second = document.secondSet();
    if (isFittedOn(document.currentEdit(), second))
        return tr("the weights were fitted on it");
    if (document.scoring().isOnSecondSet)
        return tr("the scores come from it");
    const auto reason = whyNotHeldOut(document.study(), second, document.mask().ablation());
    return reason.empty() && isChosenOn(document.currentEdit(), second) ? tr("it had a part in choosing the heads")
                                                                        : toQString(reason);
}

void HeldOutSection::showFigure(const Evaluation& evaluation) {
    const auto& estimate = evaluation.estimates.front();
    const bool isMasked = !evaluation.mask.isEmpty(), isFinal = evaluation.isComplete();
    auto text = toQString(metricTitle(estimate.metric)) + (isFinal ? " " : " ≈ ") +
                formatMetric(estimate.value, estimate.metric);
    if (isMasked)
        text += " (" + formatMetricChange(estimate.change(), estimate.metric) + ')';
    m_figure->setText(text);
    setTone(m_figure, toneOfChange(estimate));
    const auto extent = describeExtent(evaluation, m_desk.impact.isConfirming());
    m_figure->setToolTip(extent);
    m_status->setText(isFinal && isMasked ? describeUncertainty(evaluation) : extent);
    setTone(m_status, isFinal ? Tone::Plain : Tone::Caution);
}

} // namespace headscope
