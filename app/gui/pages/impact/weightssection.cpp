#include "app/gui/pages/impact/weightssection.h"

#include "app/gui/controls/pruningtext.h"
#include "engine/core/wording.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QGridLayout>
#include <QLabel>
#include <QPushButton>

namespace headscope {

WeightsSection::WeightsSection(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_verdict(headingLabel({})), m_weights(asParagraph(plainLabel())),
      m_caveat(asParagraph(plainLabel({}, Tone::Caution))), m_refit(new QPushButton(tr("Refit for this mask"))) {
    m_verdict->setObjectName("verdict");
    m_verdict->hide();
    m_weights->setObjectName("weights");
    m_caveat->setObjectName("calibrationCaveat");
    m_caveat->setToolTip(tr("Examples that chose the heads or fitted the weights would flatter these figures."));
    m_refit->setObjectName("refit");
    auto* layout = columnIn(this, spacing::tight);
    layout->addWidget(asParagraph(m_verdict));
    layout->addWidget(m_weights);
    layout->addWidget(m_refit);
    layout->addWidget(m_caveat);

    auto* refitter = &desk.refitter;
    connect(m_refit, &QPushButton::clicked, refitter, [refitter] { refitter->refit(); });
    connect(refitter, &Refitter::refittingChanged, this, &WeightsSection::refresh);
    connect(&desk.document, &Document::maskChanged, this, &WeightsSection::refresh);
}

void WeightsSection::refresh() {
    const auto& edit = m_desk.document.currentEdit();
    const auto& refitter = m_desk.refitter;
    const auto name = toQString(weightsName(edit.mask));
    const bool areBack = !edit.mask.weights() && edit.origin && !edit.origin->fittedOn.isEmpty();
    const auto refitting = refitter.refitting();
    if (refitting)
        m_weights->setText(tr("Refitting with %1 off. Weights until then: %2").arg(formatCount(*refitting), name));
    else
        m_weights->setText(areBack ? tr("Weights: original again") : tr("Weights: %1").arg(name));
    m_weights->setToolTip(areBack ? tr("Refitted or trained weights fit only the mask that they were made for.")
                                  : QString());
    setTone(m_weights, refitting || areBack ? Tone::Caution : edit.mask.weights() ? Tone::Plain : Tone::Muted);
    m_refit->setVisible(areBack && !refitting && refitter.canRefit());
    const auto headline = edit.origin ? edit.origin->headlineOf(edit.mask) : Headline();
    m_verdict->setText(toQString(headline.brief));
    m_verdict->setToolTip(plainToolTip(toQString(headline.sentence)));
    m_verdict->setVisible(!headline.brief.empty());
    setTone(m_verdict, toneOf(headline));
    m_caveat->setText(m_desk.impact.caveat());
    m_caveat->setVisible(!m_caveat->text().isEmpty());
}

} // namespace headscope
