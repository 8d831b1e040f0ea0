#include "app/gui/pages/examples/sentenceview.h"

#include "app/gui/pages/examples/sentencedelegate.h"
#include "app/gui/pages/examples/sentencemodel.h"
#include "widgets/look.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QScopedValueRollback>
#include <QScrollBar>

namespace headscope {
namespace {

/// In average characters.
constexpr int narrowestText = 18;
constexpr int widestLabel = 18;
/// In pixels.
constexpr int roomForSortArrow = 26;

} // namespace

SentenceView::SentenceView(SentenceModel& model, QWidget* parent) : QTableView(parent), m_model(model) {
    setAccessibleName(tr("Sentences"));
    setModel(&model);
    setItemDelegate(new SentenceDelegate(model, this));
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setAlternatingRowColors(true);
    setShowGrid(false);
    setTabKeyNavigation(false);
    setVerticalScrollMode(ScrollPerItem);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setSectionResizeMode(QHeaderView::Fixed);
    verticalHeader()->setDefaultSectionSize(SentenceDelegate::lines * fontMetrics().height() + 4);
    auto* header = horizontalHeader();
    header->setHighlightSections(false);
    header->setSortIndicatorShown(true);

    connect(header, &QHeaderView::sortIndicatorChanged, &model, &SentenceModel::sort);
    connect(header, &QHeaderView::sectionResized, this, [this] { m_keepsWidths = m_keepsWidths || !m_isFitting; });
    connect(&model, &SentenceModel::modelReset, this, &SentenceView::showColumns);
    connect(&model, &SentenceModel::reordered, this, &SentenceView::scrollToTop);
    connect(&model, &SentenceModel::layoutAboutToBeChanged, this, &SentenceView::rememberPlace);
    connect(&model, &SentenceModel::layoutChanged, this, &SentenceView::restorePlace);
    connect(this, &QTableView::doubleClicked, this,
            [this](const QModelIndex& index) { emit exampleOpened(m_model.exampleAt(index.row())); });
}

void SentenceView::setCurrentExample(int example) {
    m_current = example;
    selectCurrentExample();
}

void SentenceView::selectCurrentExample() {
    const int row = m_model.rowOf(m_current);
    if (row >= 0 && row == currentIndex().row() && selectionModel()->isRowSelected(row))
        return;
    const QScopedValueRollback following(m_isFollowing, true);
    setAutoScroll(false);
    selectionModel()->setCurrentIndex(m_model.index(row, 0),
                                      QItemSelectionModel::ClearAndSelect | QItemSelectionModel::Rows);
    setAutoScroll(true);
}

void SentenceView::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
    QTableView::selectionChanged(selected, deselected);
    if (m_isFollowing || selected.isEmpty())
        return;
    m_current = m_model.exampleAt(selected.first().top());
    emit examplePicked(m_current);
}

void SentenceView::keyPressEvent(QKeyEvent* event) {
    if ((event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter) && currentIndex().isValid())
        emit exampleOpened(m_model.exampleAt(currentIndex().row()));
    else
        QTableView::keyPressEvent(event);
}

void SentenceView::rememberPlace() {
    m_anchor.reset();
    // The top stays the top, where the worst rows gather.
    const int top = verticalScrollBar()->value();
    if (top == 0 || top >= m_model.rowCount() || verticalScrollBar()->isSliderDown())
        return;
    const int picked = currentIndex().row();
    // A pending row may jump anywhere once it is done.
    for (const int row : {picked >= top && picked < top + verticalScrollBar()->pageStep() ? picked : top, top})
        if (!m_anchor && m_model.table().row(m_model.exampleAt(row)))
            m_anchor = {m_model.exampleAt(row), row - top};
}

void SentenceView::restorePlace() {
    executeDelayedItemsLayout();
    selectCurrentExample();
    if (const int row = m_anchor ? m_model.rowOf(m_anchor->example) : -1; row >= 0)
        verticalScrollBar()->setValue(row - m_anchor->rowsFromTop);
}

void SentenceView::showColumns() {
    const auto& columns = m_model.table().columns();
    const auto& query = m_model.query();
    const auto sorted = std::ranges::find(columns, query.sortField, &SentenceColumn::field);
    horizontalHeader()->setSortIndicator(sorted == columns.end() ? -1 : static_cast<int>(sorted - columns.begin()),
                                         query.isDescending ? Qt::DescendingOrder : Qt::AscendingOrder);
    m_keepsWidths = false;
    fitColumns();
    selectCurrentExample();
}

void SentenceView::resizeEvent(QResizeEvent* event) {
    QTableView::resizeEvent(event);
    if (!m_keepsWidths)
        fitColumns();
}

int SentenceView::fixedWidthOf(int column) const {
    const auto& table = m_model.table();
    const auto& info = table.info();
    const auto& [field, name, title, decimals] = table.columns()[column];
    const auto metrics = fontMetrics();
    const bool isAnswer = field == SentenceField::Before || field == SentenceField::After ||
                          field == SentenceField::Reference || field == SentenceField::Right ||
                          field == SentenceField::Wrong;
    int content = 0;
    if (field == SentenceField::Number) {
        content = metrics.horizontalAdvance(QString::number(table.size()) + '0');
    } else if (field == SentenceField::ConfidenceBefore || field == SentenceField::ConfidenceAfter) {
        content = metrics.horizontalAdvance("0.0000");
    } else if (decimals) {
        content = metrics.horizontalAdvance("−00." + QString(std::max(2, *decimals), '0'));
    } else if (field == SentenceField::Flip) {
        content = metrics.horizontalAdvance("to wrong…");
    } else if (isAnswer && info.task->classifies) {
        const auto longest = std::ranges::max(info.labels, {}, &std::string::size);
        content =
            std::min(metrics.horizontalAdvance(toQString(longest) + '0'), widestLabel * metrics.averageCharWidth());
    } else if (!isAnswer || !info.task->predictsNextToken || info.task->hasChoices || info.task->hasMessages) {
        return 0;
    }
    const int heading = metrics.size(0, m_model.headerData(column, Qt::Horizontal, Qt::DisplayRole).toString()).width();
    return std::max(content + 2 * SentenceDelegate::margin, heading + roomForSortArrow);
}

void SentenceView::fitColumns() {
    std::vector<int> widths(m_model.columnCount());
    int left = viewport()->width();
    for (int column = 0; column < std::ssize(widths); ++column)
        left -= widths[column] = fixedWidthOf(column);
    const int shares = std::max(1, static_cast<int>(std::ranges::count(widths, 0)));
    const int share = std::max(left / shares, narrowestText * fontMetrics().averageCharWidth());
    const QScopedValueRollback fitting(m_isFitting, true);
    for (int column = 0; column < std::ssize(widths); ++column)
        setColumnWidth(column, widths[column] > 0 ? widths[column] : share);
}

} // namespace headscope
