#include "app/gui/pages/impact/heldoutsection.h"

#include "app/gui/state/maskorigin.h"
#include "app/gui/state/opensets.h"
#include "app/gui/state/secondset.h"
#include "widgets/estimatetext.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPushButton>

namespace headscope {

HeldOutSection::HeldOutSection(Workbench& workbench, QWidget* parent)
    : QWidget(parent), m_workbench(workbench), m_set(asParagraph(plainLabel({}, Tone::Muted))),
      m_figure(asParagraph(headingLabel({}))), m_status(asParagraph(plainLabel())), m_confirm(new QPushButton) {
    m_set->setObjectName("heldOutSet");
    m_figure->setObjectName("heldOutFigure");
    m_status->setObjectName("heldOutStatus");
    m_confirm->setObjectName("confirm");
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(1);
    for (auto* part : std::initializer_list<QWidget*>{m_set, m_figure, m_status, m_confirm})
        layout->addWidget(part);
    hide();

    auto* second = &workbench.secondSet();
    connect(m_confirm, &QPushButton::clicked, second, &SecondSet::confirm);
    connect(second, &SecondSet::confirmationChanged, this, &HeldOutSection::refresh);
    connect(second, &SecondSet::calibrationChanged, this, &HeldOutSection::refresh);
    connect(&workbench, &Workbench::secondSetChanged, this, &HeldOutSection::refresh);
}

void HeldOutSection::refresh() {
    const auto& second = m_workbench.secondSet();
    setVisible(second.workspace() != nullptr);
    if (!second.workspace())
        return;
    const auto* evaluation = second.confirmation();
    const auto name = second.nameOf(second.workspace()), reason = reasonAgainstHeldOut();
    m_set->setText(reason.isEmpty() ? tr("Held out: %1").arg(name) : tr("On %1, not held out: %2").arg(name, reason));
    m_set->setVisible(evaluation != nullptr || second.isConfirming());
    m_figure->setVisible(evaluation != nullptr);
    m_status->setVisible(evaluation != nullptr || second.isConfirming());
    m_confirm->setVisible(!second.isConfirming() && (!evaluation || !evaluation->isComplete()));
    m_confirm->setText(reason.isEmpty() ? tr("Confirm on held-out data") : tr("Measure on the second set"));
    m_confirm->setToolTip(plainToolTip(tr("Measure this mask on %1").arg(name)));
    if (evaluation)
        return showFigure(*evaluation);
    m_status->setText(tr("Measuring…"));
    setTone(m_status, Tone::Caution);
}

QString HeldOutSection::reasonAgainstHeldOut() const {
    const auto& second = m_workbench.secondSet();
    if (isFittedOn(m_workbench.currentEdit(), second.workspace()))
        return tr("the weights were fitted on it");
    if (second.isCalibration())
        return tr("the scores come from it");
    auto reason = whyNotHeldOut(m_workbench, second.workspace(), m_workbench.mask().ablation());
    if (reason.isEmpty() && isChosenOn(m_workbench.currentEdit(), second.workspace()))
        return tr("it had a part in choosing the heads");
    return reason;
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
    const auto extent = describeExtent(evaluation, m_workbench.secondSet().isConfirming());
    m_figure->setToolTip(extent);
    m_status->setText(isFinal && isMasked ? describeUncertainty(evaluation) : extent);
    setTone(m_status, isFinal ? Tone::Plain : Tone::Caution);
}

} // namespace headscope
