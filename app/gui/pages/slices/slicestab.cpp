#include "app/gui/pages/slices/slicestab.h"

#include "app/gui/state/maskorigin.h"
#include "app/gui/state/opensets.h"
#include "app/gui/state/resultcommands.h"
#include "app/gui/state/scoreboard.h"
#include "app/gui/state/secondset.h"
#include "widgets/estimatetext.h"
#include "widgets/estimateview.h"
#include "widgets/figuresaver.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>

namespace headscope {

SlicesTab::SlicesTab(Workbench& workbench, QWidget* parent)
    : QWidget(parent), m_workbench(workbench), m_key(new QComboBox), m_status(plainLabel()),
      m_score(new QPushButton(tr("Score heads on this row"))), m_save(new FigureSaver([this] { return figure(); })),
      m_view(new EstimateView(tr("Slice"))) {
    setObjectName("slicesTab");
    m_key->setObjectName("sliceKey");
    m_key->setAccessibleName(tr("Slice by"));
    m_key->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_key->setMinimumContentsLength(12);
    m_status->setObjectName("slicesStatus");
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_score->setObjectName("scoreSlice");
    m_score->setToolTip(tr("Limit the heatmaps' scores to the selected row's examples"));
    m_score->setEnabled(false);

    auto* controls = new QHBoxLayout;
    controls->addWidget(plainLabel(tr("Slice by"), Tone::Muted));
    controls->addWidget(m_key);
    controls->addWidget(m_status, 1);
    controls->addWidget(m_score);
    controls->addWidget(m_save);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addLayout(controls);
    layout->addWidget(m_view, 1);

    connect(m_key, &QComboBox::activated, this, &SlicesTab::askForSlices);
    connect(m_score, &QPushButton::clicked, this, &SlicesTab::scoreSelectedSlice);
    connect(m_view, &EstimateView::selectedRowChanged, this,
            [this] { m_score->setEnabled(m_view->selectedRow().has_value()); });
    connect(&workbench, &Workbench::opened, this, &SlicesTab::showKeys);
    // Only once every view has heard of the new workspace.
    connect(&workbench, &Workbench::opened, this, &SlicesTab::askForSlices, Qt::QueuedConnection);
    connect(&workbench, &Workbench::evaluationChanged, this, &SlicesTab::refresh);
}

void SlicesTab::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    refresh();
    QTimer::singleShot(0, this, &SlicesTab::askForSlices);
}

void SlicesTab::hideEvent(QHideEvent* event) {
    QWidget::hideEvent(event);
    m_workbench.setImpactSlices({});
}

void SlicesTab::showKeys() {
    m_slices.clear();
    m_view->setRows(m_workbench.metric(), {}, false);
    setChoices(m_key, m_workbench.hasData() ? toQStrings(sliceKeys(*m_workbench.info())) : QStringList());
    m_key->setCurrentIndex(std::max(m_key->currentIndex(), 0));
}

void SlicesTab::askForSlices() {
    if (isVisible() && m_workbench.hasData()) {
        const auto& info = *m_workbench.info();
        m_slices = slicesOf(info, sliceKeys(info).at(m_key->currentIndex()));
        m_workbench.setImpactSlices(m_slices);
    }
    refresh();
}

const Evaluation* SlicesTab::evaluation() const {
    const auto& evaluation = m_workbench.evaluation();
    const bool fits = evaluation && !m_slices.empty() &&
                      std::ranges::equal(evaluation->slices, m_slices, {}, &SliceFigures::name, &Slice::name);
    return fits ? &*evaluation : nullptr;
}

void SlicesTab::refresh() {
    if (!isVisible())
        return;
    const auto* measured = evaluation();
    std::vector<EstimateView::Row> rows(m_slices.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
        rows[index].name = toQString(m_slices[index].name);
        if (measured && !measured->slices[index].estimates.empty()) {
            rows[index].examples = measured->slices[index].examples;
            rows[index].estimate = measured->slices[index].estimates.front();
        }
    }
    if (measured)
        rows.push_back({tr("The whole set"), measured->done, measured->estimates.front(), true});
    const bool isFinal = measured != nullptr && measured->isComplete();
    m_view->setRows(m_workbench.metric(), std::move(rows), isFinal);
    m_save->setEnabled(measured != nullptr);

    setTone(m_status, isFinal ? Tone::Muted : Tone::Caution);
    if (!m_workbench.hasData())
        m_status->setText(tr("No test set. Add one with File > Open."));
    else if (!measured)
        m_status->setText(m_workbench.isEvaluating() ? tr("Measuring…") : tr("Not measured."));
    else
        m_status->setText(describeExtent(*measured, m_workbench.isEvaluating()) + " · " +
                          describeMaskInFull(m_workbench.mask()));
    const auto caveat = impactCaveat(m_workbench.currentEdit(), m_workbench.workspace());
    if (measured && !caveat.isEmpty()) {
        m_status->setText(caveat + " · " + m_status->text());
        setTone(m_status, Tone::Caution);
    }
}

void SlicesTab::scoreSelectedSlice() {
    const auto row = m_view->selectedRow();
    if (!row)
        return;
    // These are slices of the first set.
    m_workbench.secondSet().setCalibration(false);
    m_workbench.scoreboard().setSlice(*row < std::ssize(m_slices) ? std::optional(m_slices[*row]) : std::nullopt);
}

Figure SlicesTab::figure() const {
    const auto* measured = evaluation();
    const bool isFinal = measured != nullptr && measured->isComplete();
    const auto& mask = m_workbench.mask();
    auto figure = m_view->figure();
    figure.name = "impact-by-" + m_key->currentText();
    figure.title = tr("Impact by %1").arg(m_key->currentText());
    figure.caption = tr("%1. With %2. Whiskers are 95% intervals, given from 30 examples.")
                         .arg(describeWorkspace(*m_workbench.info()), describeMaskInFull(mask));
    figure.caveat = isFinal ? QString() : measured ? describeExtent(*measured, true) : tr("Not measured");
    if (const auto caveat = impactCaveat(m_workbench.currentEdit(), m_workbench.workspace()); !caveat.isEmpty())
        figure.caveat += (isFinal ? "" : " · ") + caveat;
    figure.command = evaluationCommand(m_workbench, m_workbench.workspace(), mask, m_workbench.metric())
                         .add("--slice-by", m_key->currentText())
                         .text();
    figure.numbers = [this, isFinal, spelling = mask.spelling(m_workbench.info()->layout),
                      ablation = mask.ablation().description(), weights = weightsName(mask)] {
        CsvTable table{withEstimateColumns({"slice", "mask", "ablation", "examples"})};
        table.front().emplace_back("weights");
        for (const auto& row : m_view->rows())
            if (row.estimate)
                table
                    .emplace_back(withEstimate({row.name.toStdString(), spelling, ablation, row.examples},
                                               *row.estimate, isFinal))
                    .emplace_back(weights);
        return table;
    };
    return figure;
}

} // namespace headscope
