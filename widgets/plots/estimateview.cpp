#include "widgets/plots/estimateview.h"

#include "widgets/estimatetext.h"
#include "widgets/layouts.h"
#include "widgets/plots/changeaxis.h"
#include "widgets/plots/replot.h"

#include <QHeaderView>
#include <QTableWidget>
#include <qcustomplot.h>

namespace headscope {
namespace {

constexpr int changeColumn = 4;
constexpr int widestName = 220;
constexpr int paperRowHeight = 18;

} // namespace

EstimateView::EstimateView(const QString& rowTitle, QWidget* parent)
    : QWidget(parent), m_table(new QTableWidget), m_plot(new QCustomPlot) {
    const QStringList titles{rowTitle, tr("Examples"), tr("Original"), tr("Masked"), tr("Change"), tr("95% interval"),
                             "p"};
    m_table->setColumnCount(static_cast<int>(titles.size()));
    m_table->setHorizontalHeaderLabels(titles);
    m_table->setAccessibleName(titles.join(", "));
    m_table->horizontalHeader()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_table->horizontalHeader()->setHighlightSections(false);
    m_table->verticalHeader()->hide();
    m_table->verticalHeader()->setDefaultSectionSize(fontMetrics().lineSpacing() + 6);
    m_table->setEditTriggers(QAbstractItemView::NoEditTriggers);
    m_table->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_table->setSelectionMode(QAbstractItemView::SingleSelection);
    m_table->setWordWrap(false);
    m_table->setShowGrid(false);
    connect(m_table, &QTableWidget::itemSelectionChanged, this, &EstimateView::selectedRowChanged);

    m_plot->setAccessibleName(tr("Changes with their intervals"));
    m_plot->setFocusPolicy(Qt::NoFocus);
    m_plot->yAxis->setTicker(QSharedPointer<QCPAxisTickerText>::create());
    m_plot->yAxis->setRangeReversed(true);
    m_plot->axisRect()->setMinimumMargins({4, 2, 14, 0});
    m_plot->installEventFilter(this);
    auto* layout = columnIn(this);
    layout->addWidget(m_plot, 1);
    layout->addWidget(m_table, 1);
}

void EstimateView::setRows(Metric metric, std::vector<Row> rows, bool areFinal) {
    m_metric = metric;
    m_rows = std::move(rows);
    m_areFinal = areFinal;
    fillTable();
    draw();
}

std::optional<int> EstimateView::selectedRow() const {
    const auto selected = m_table->selectionModel()->selectedRows();
    return selected.isEmpty() ? std::nullopt : std::optional(selected.front().row());
}

Figure EstimateView::figure() {
    const int height = std::clamp(static_cast<int>(m_rows.size()) * paperRowHeight + 60, 180, 520);
    return {.size = {560, height}, .widget = m_plot, .plot = m_plot};
}

bool EstimateView::eventFilter(QObject* watched, QEvent* event) {
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::Resize)
        draw();
    if (event->type() == QEvent::PaletteChange)
        fillTable();
    return QWidget::eventFilter(watched, event);
}

QStringList EstimateView::cellsOf(const Row& row) const {
    QStringList cells{row.name.simplified(), formatCount(row.examples)};
    if (const auto& estimate = row.estimate) {
        const QString roughly = m_areFinal ? "" : "≈ ";
        cells << roughly + formatMetric(estimate->baseline, m_metric)
              << roughly + formatMetric(estimate->value, m_metric)
              << roughly + formatMetricChange(estimate->change(), m_metric)
              << (estimate->interval                         ? spellInterval(*estimate)
                  : row.examples < fewestExamplesForInterval ? tr("too few examples")
                                                             : tr("no head is off"));
        if (m_areFinal && estimate->pValue)
            cells << (*estimate->pValue < 0.001 ? "< 0.001" : formatNumber(*estimate->pValue, 3));
    }
    return cells;
}

void EstimateView::fillTable() {
    m_table->setRowCount(static_cast<int>(m_rows.size()));
    for (int index = 0; index < m_table->rowCount(); ++index) {
        const auto& row = m_rows[index];
        const auto cells = cellsOf(row);
        auto font = m_table->font();
        font.setBold(row.standsOut);
        for (int column = 0; column < m_table->columnCount(); ++column) {
            auto* item = new QTableWidgetItem(cells.value(column));
            item->setFont(font);
            item->setTextAlignment((column == 0 ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter);
            if (column == 0)
                item->setToolTip(plainToolTip(row.name));
            if (column == changeColumn && row.estimate)
                item->setForeground(colourOf(toneOfChange(*row.estimate), palette()));
            m_table->setItem(index, column, item);
        }
    }
    for (int column = 1; column < m_table->columnCount(); ++column)
        m_table->resizeColumnToContents(column);
}

void EstimateView::draw() {
    const auto colours = m_plot->palette();
    const auto count = static_cast<int>(m_rows.size());
    ChangeAxis axis(m_plot->xAxis, m_plot->yAxis, m_metric, colours);
    m_plot->xAxis->setLabel(axis.title());
    m_plot->xAxis->setVisible(count > 0);
    m_plot->xAxis->grid()->setVisible(count > 0);
    m_plot->yAxis->setRange(-0.7, std::max(count, 1) - 0.3);

    auto font = m_plot->yAxis->tickLabelFont();
    if (m_namesAllRows && !isOnPaper(m_plot)) {
        const int room = (m_plot->height() - 3 * fontMetrics().height()) / std::max(count, 1);
        font.setPixelSize(std::min(std::max(room - 1, 6), QFontInfo(font).pixelSize()));
        m_plot->yAxis->setTickLabelFont(font);
    }
    QMap<double, QString> names;
    for (int index = 0; index < count; ++index) {
        const auto& row = m_rows[index];
        if (m_namesAllRows || row.standsOut)
            names.insert(index, QFontMetrics(font).elidedText(row.name.simplified(), Qt::ElideRight, widestName));
        if (row.estimate)
            axis.mark(index, *row.estimate,
                      row.standsOut ? colours.color(QPalette::Highlight) : colourOf(Tone::Muted, colours), m_areFinal);
    }
    m_plot->yAxis->ticker().staticCast<QCPAxisTickerText>()->setTicks(names);
    replotWhenSeen(m_plot);
}

} // namespace headscope
