#include "app/gui/pages/slices/slicespage.h"

#include "app/gui/controls/setboxes.h"
#include "engine/core/wording.h"
#include "engine/study/command.h"
#include "widgets/estimatetext.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/pageheader.h"
#include "widgets/plots/estimateview.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>

namespace headscope {

SlicesPage::SlicesPage(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_key(new QComboBox), m_header(new PageHeader), m_status(plainLabel()),
      m_save(new FigureSaver([this] { return figure(); })), m_view(new EstimateView(tr("Slice"))) {
    setObjectName("slicesPage");
    m_key->setObjectName("sliceKey");
    m_key->setAccessibleName(tr("Slice by"));
    m_key->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_key->setMinimumContentsLength(12);
    m_status->setObjectName("slicesStatus");
    m_status->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* score = m_header->primary();
    score->setText(tr("Score heads on this row"));
    score->setToolTip(tr("Limit the heatmaps' scores to the selected row's examples"));
    score->setEnabled(false);
    m_header->addControl(m_save);
    auto policy = m_view->sizePolicy();
    policy.setRetainSizeWhenHidden(true);
    m_view->setSizePolicy(policy);

    auto* controls = new QHBoxLayout;
    controls->addWidget(titled(tr("Slice by"), m_key));
    controls->addWidget(m_status, 1);
    auto* layout = pageIn(this);
    layout->addWidget(m_header);
    layout->addLayout(controls);
    layout->addWidget(m_view, 1);

    connect(m_key, &QComboBox::activated, this, &SlicesPage::askForSlices);
    connect(score, &QPushButton::clicked, this, &SlicesPage::scoreSelectedSlice);
    connect(m_view, &EstimateView::selectedRowChanged, this,
            [this, score] { score->setEnabled(m_view->selectedRow().has_value()); });
    connect(&desk.document, &Document::opened, this, &SlicesPage::showKeys);
    // Only once every view has heard of the new workspace.
    connect(&desk.document, &Document::opened, this, &SlicesPage::askForSlices, Qt::QueuedConnection);
    connect(&desk.impact, &LiveImpact::changed, this, &SlicesPage::refresh);
}

void SlicesPage::showEvent(QShowEvent* event) {
    QWidget::showEvent(event);
    refresh();
    QTimer::singleShot(0, this, &SlicesPage::askForSlices);
}

void SlicesPage::hideEvent(QHideEvent* event) {
    QWidget::hideEvent(event);
    m_desk.impact.setSliceKey({});
}

void SlicesPage::showKeys() {
    m_slices.clear();
    m_view->setRows(m_desk.document.metric(), {}, false);
    setChoices(m_key, m_desk.document.hasData() ? toQStrings(sliceKeys(*m_desk.document.info())) : QStringList());
    m_key->setCurrentIndex(std::max(m_key->currentIndex(), 0));
}

void SlicesPage::askForSlices() {
    if (isVisible() && m_desk.document.hasData()) {
        const auto& info = *m_desk.document.info();
        const auto key = sliceKeys(info).at(m_key->currentIndex());
        m_slices = slicesOf(info, key);
        m_desk.impact.setSliceKey(key);
    }
    refresh();
}

void SlicesPage::refresh() {
    if (!isVisible() || !m_desk.document.info())
        return;
    const auto* impact = m_desk.impact.sliced();
    const auto* measured =
        impact && impact->evaluation->slices.size() == m_slices.size() ? &*impact->evaluation : nullptr;
    const auto metric = m_desk.document.metric();
    std::vector<EstimateView::Row> rows(m_slices.size());
    for (std::size_t index = 0; index < rows.size(); ++index) {
        rows[index].name = toQString(m_slices[index].name);
        if (measured && !measured->slices[index].estimates.empty()) {
            rows[index].examples = measured->slices[index].examples;
            rows[index].estimate = *estimateOf(measured->slices[index].estimates, metric);
        }
    }
    if (measured)
        rows.push_back({tr("The whole set"), measured->done, *estimateOf(measured->estimates, metric), true});
    const bool isFinal = measured != nullptr && measured->isComplete();
    m_view->setRows(metric, std::move(rows), isFinal);
    m_save->setEnabled(measured != nullptr);
    m_view->setVisible(measured != nullptr);
    showFinding(isFinal);

    setTone(m_status, isFinal ? Tone::Muted : Tone::Caution);
    if (!m_desk.document.hasData())
        m_status->setText(noTestSet());
    else if (!measured)
        m_status->setText(m_desk.impact.isEvaluating() ? tr("Measuring…") : tr("Not measured."));
    else
        m_status->setText(describeExtent(*measured, m_desk.impact.isEvaluating()) + " · " +
                          describeMaskInFull(m_desk.document.mask()));
    const auto caveat = m_desk.impact.caveat();
    if (measured && !caveat.isEmpty()) {
        m_status->setText(caveat + " · " + m_status->text());
        setTone(m_status, Tone::Caution);
    }
}

void SlicesPage::showFinding(bool isFinal) {
    if (!isFinal || m_desk.document.mask().isEmpty())
        return m_header->setFinding(
            tr("Breaks the change in quality down by length or by a column, once heads are off."));
    const auto harmOf = [](const EstimateView::Row& row) {
        return row.estimate ? std::optional(row.estimate->change() * (isLowerBetter(row.estimate->metric) ? 1 : -1))
                            : std::nullopt;
    };
    const auto& worst = *std::ranges::max_element(m_view->rows(), {}, harmOf);
    m_header->setFinding(
        tr("“%1” fares worst, with a %2 of %3.")
            .arg(worst.name.simplified(), changeTitle(worst.estimate->metric), describeChange(*worst.estimate)));
}

void SlicesPage::scoreSelectedSlice() {
    const auto row = m_view->selectedRow();
    if (!row)
        return;
    // These are slices of the first set.
    m_desk.scores.setExamples(false, *row < std::ssize(m_slices) ? std::optional(m_slices[*row]) : std::nullopt);
}

Figure SlicesPage::figure() const {
    const auto* impact = m_desk.impact.sliced();
    const auto* measured = impact ? &*impact->evaluation : nullptr;
    const bool isFinal = measured != nullptr && measured->isComplete();
    const auto& mask = m_desk.document.mask();
    auto figure = m_view->figure();
    figure.name = "impact-by-" + m_key->currentText();
    figure.title = tr("Impact by %1").arg(m_key->currentText());
    figure.caption = tr("%1. With %2. Whiskers are 95% intervals, given from 30 examples.")
                         .arg(toQString(spellWorkspace(*m_desk.document.info())), describeMaskInFull(mask));
    figure.caveat = isFinal ? QString() : measured ? describeExtent(*measured, true) : tr("Not measured");
    if (const auto caveat = m_desk.impact.caveat(); !caveat.isEmpty())
        figure.caveat += (isFinal ? "" : " · ") + caveat;
    if (impact) {
        figure.command = toQString(commandOf(*impact, m_desk.document.study()));
        figure.numbers = [shown = *impact] { return shown.table(); };
    }
    return figure;
}

} // namespace headscope
