#include "app/gui/pages/impact/costcells.h"

#include "app/gui/controls/pruningtext.h"
#include "engine/analyses/prune/curves.h"
#include "engine/core/wording.h"
#include "engine/export/exporttext.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QLabel>
#include <QToolButton>

namespace headscope {
namespace {

QLabel* captionLabel(const char* name) {
    auto* label = lineLabel(name, Tone::Muted, typeScale::small);
    label->setFixedHeight(label->height() + spacing::usual);
    return label;
}

} // namespace

MaskCell::MaskCell(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_weights(captionLabel("stripWeights")),
      m_headsOff(lineLabel("headsOff", Tone::Plain, typeScale::title)) {
    setFixedWidth(m_headsOff->fontMetrics().horizontalAdvance(tr("100 of 1,024 heads off")));
    auto* layout = columnIn(this, 0);
    layout->addWidget(m_weights);
    layout->addWidget(m_headsOff, 1);
    connect(&desk.document, &Document::maskChanged, this, &MaskCell::refresh);
    connect(&desk.refitter, &Refitter::refittingChanged, this, &MaskCell::refresh);
}

void MaskCell::refresh() {
    const auto& [name, mask, origin] = m_desk.document.currentEdit();
    m_headsOff->setText(
        tr("%1 of %2 heads off")
            .arg(formatCount(mask.count()), formatCount(std::ssize(m_desk.document.info()->layout.heads()))));
    const bool areBack = !mask.weights() && origin && !origin->fittedOn.isEmpty();
    const bool isRefitting = m_desk.refitter.refitting().has_value();
    auto text = isRefitting                 ? tr("Refitting…")
                : areBack                   ? tr("Original weights again")
                : !mask.weights()           ? tr("Original weights")
                : mask.isShrunken()         ? tr("Shrunken, with new weights")
                : mask.weights()->isTrained ? tr("Trained weights")
                                            : tr("Refitted weights");
    // The cell has room for one of the two in full, and the original weights go without saying.
    if (const auto kind = mask.ablation().kind; kind != AblationKind::Zero) {
        const auto ablation = tr("Ablation: %1").arg(toQString(ablationName(kind)));
        text = isRefitting || areBack || mask.weights() ? ablation + " · " + text : ablation;
    }
    if (!mask.places().empty())
        text = tr("By position, %1").arg(toQString(ablationName(mask.ablation().kind)));
    m_weights->setText(text);
    setTone(m_weights, isRefitting || areBack ? Tone::Caution : Tone::Muted);
    setToolTip(
        plainToolTip(tr("%1\nWeights: %2")
                         .arg(toQString(mask.isShrunken() ? "Without " + spellCut(mask.cut(), *m_desk.document.info())
                                                          : spellMaskInFull(mask)),
                              toQString(weightsName(mask)))));
}

CostCells::CostCells(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_speedBasis(captionLabel("speedBasis")),
      m_speed(lineLabel("speed", Tone::Plain, typeScale::title)),
      m_time(quietButton("timeMask", tr("Time this mask"), "clock")), m_sizeBasis(captionLabel("sizeBasis")),
      m_size(lineLabel("size", Tone::Plain, typeScale::title)) {
    m_time->setToolButtonStyle(Qt::ToolButtonIconOnly);
    m_time->setToolTip(tr("Time the model without these heads, in turns with the original"));
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_speedBasis, 0, 0, 1, 2);
    layout->addWidget(m_speed, 1, 0);
    layout->addWidget(m_time, 1, 1);
    layout->addWidget(divider(Qt::Vertical), 0, 2, 2, 1, Qt::AlignHCenter);
    layout->addWidget(m_sizeBasis, 0, 3);
    layout->addWidget(m_size, 1, 3);
    layout->setColumnMinimumWidth(0, m_speed->fontMetrics().horizontalAdvance("≈ 10.00×"));
    layout->setColumnMinimumWidth(2, 2 * spacing::usual);
    layout->setColumnMinimumWidth(3, m_size->fontMetrics().horizontalAdvance("1000.0 MB"));
    setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
    connect(m_time, &QToolButton::clicked, this,
            [&desk] { desk.runner.ask(desk.latencies.question(desk.document.mask())); });
    connect(&desk.document, &Document::opened, this, [this] {
        m_length = typicalLength(*m_desk.document.info());
        m_whole = footprintOf(m_desk.document.workspace(), {}, m_length);
    });
    connect(&desk.document, &Document::maskChanged, this, &CostCells::refresh);
    // Queued, since runs stop in the middle of opening another model.
    connect(&desk.latencies, &LatencyTimer::changed, this, &CostCells::refresh, Qt::QueuedConnection);
    connect(&desk.curves, &CurveBrowser::changed, this, &CostCells::refresh, Qt::QueuedConnection);
}

void CostCells::refresh() {
    const auto& mask = m_desk.document.mask();
    const auto left = footprintOf(m_desk.document.workspace(), mask, m_length);
    const auto timing = mask.isEmpty() ? std::nullopt : timingOf(m_desk.document.study(), mask);
    const bool isGuess = !mask.isEmpty() && !timing;
    m_speed->setText((isGuess ? "≈ " : "") +
                     formatNumber(timing ? timing->speedUp : m_whole.operations / left.operations, 2) + "×");
    setTone(m_speed, isGuess ? Tone::Muted : Tone::Plain);
    m_speedBasis->setText(isGuess ? tr("Speed, not timed") : timing ? tr("Speed, timed") : tr("Speed"));
    m_speed->setToolTip(
        timing
            ? tr("In turns with the original, on a batch of %1 at %2 tokens").arg(timing->batchSize).arg(timing->length)
            : tr("By the arithmetic that an export would spare at %1 tokens").arg(m_length));
    // A timing cuts out heads alone, and wants the machine to itself.
    m_time->setEnabled(isGuess && !mask.isShrunken() && !m_desk.latencies.isMeasuring() && !m_desk.curves.running());
    m_size->setText(toQString(spellBytes(left.fileBytes)));
    m_sizeBasis->setText(mask.isEmpty() ? tr("Size")
                                        : tr("Size, %1%")
                                              .arg(formatNumber(100 * static_cast<double>(left.fileBytes) /
                                                                    static_cast<double>(m_whole.fileBytes),
                                                                1)));
    m_size->setToolTip(tr("Of the weights, as an export would have them: %1.\nThe original has %2.")
                           .arg(describeFootprint(left), describeFootprint(m_whole)));
}

} // namespace headscope
