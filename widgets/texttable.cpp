#include "widgets/texttable.h"

#include <QHeaderView>
#include <QScrollBar>

namespace headscope {

TextTable::TextTable(const QString& name, const QString& description, QWidget* parent) : QTableWidget(parent) {
    setObjectName(name);
    setAccessibleName(description);
    setEditTriggers(NoEditTriggers);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setTabKeyNavigation(false);
    setShowGrid(false);
    setWordWrap(false);
    setHorizontalScrollMode(ScrollPerPixel);
    setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Expanding);
    verticalHeader()->hide();
    verticalHeader()->setMinimumSectionSize(1);
    verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 4);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setSectionResizeMode(QHeaderView::ResizeToContents);
    horizontalHeader()->setStretchLastSection(true);
}

void TextTable::setRows(const QStringList& headings, const QList<QStringList>& rows) {
    setColumnCount(static_cast<int>(headings.size()));
    setRowCount(static_cast<int>(rows.size()));
    setHorizontalHeaderLabels(headings);
    for (int column = 0; column < columnCount(); ++column) {
        const auto isPhrase = [column](const QStringList& row) {
            return row.value(column).count(' ') > 0 && row[column].front().isLetter();
        };
        const bool isText = column == 0 || (!rows.empty() && std::ranges::all_of(rows, isPhrase));
        const auto alignment = Qt::AlignVCenter | (isText ? Qt::AlignLeft : Qt::AlignRight);
        horizontalHeaderItem(column)->setTextAlignment(alignment);
        for (int row = 0; row < rowCount(); ++row) {
            auto* cell = new QTableWidgetItem(rows[row].value(column));
            cell->setTextAlignment(alignment);
            setItem(row, column, cell);
        }
    }
    updateGeometry();
}

QSize TextTable::sizeHint() const {
    int width = 2 * frameWidth() + verticalScrollBar()->sizeHint().width();
    for (int column = 0; column < columnCount(); ++column)
        width += std::max(sizeHintForColumn(column), horizontalHeader()->sectionSizeHint(column));
    return {width, 100};
}

} // namespace headscope
