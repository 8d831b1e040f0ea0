#include "app/gui/open/previewtable.h"

#include "widgets/look.h"

#include <QHeaderView>
#include <QScrollBar>

namespace headscope {
namespace {

constexpr int mostColumns = 200;
constexpr int longestCell = 300;

QString roleOf(int column, const DataPreview& data, Task task) {
    if (std::ranges::count(data.layoutColumns, column) > 0)
        return PreviewTable::tr("Read");
    if (column == data.textColumn)
        return data.wrongColumn ? PreviewTable::tr("Prompt") : PreviewTable::tr("Text");
    if (column == data.pairColumn)
        return PreviewTable::tr("Second text");
    if (column == data.wrongColumn)
        return PreviewTable::tr("Wrong");
    if (column == data.corruptedColumn)
        return PreviewTable::tr("Corrupted");
    if (column == data.answerColumn && task->predictsOwnText())
        return PreviewTable::tr("Right");
    if (column == data.answerColumn)
        return task->hasReferences    ? PreviewTable::tr("Reference")
               : task->makesNumbers() ? PreviewTable::tr("Score")
                                      : PreviewTable::tr("Label");
    return {};
}

} // namespace

PreviewTable::PreviewTable(QWidget* parent) : QTableWidget(parent) {
    setAccessibleName(tr("First rows of the test set"));
    setEditTriggers(NoEditTriggers);
    setSelectionMode(NoSelection);
    setTabKeyNavigation(false);
    setWordWrap(false);
    setHorizontalScrollMode(ScrollPerPixel);
    setMinimumHeight(7 * fontMetrics().lineSpacing());
    horizontalHeader()->setDefaultAlignment(Qt::AlignLeft);
    horizontalHeader()->setSectionsClickable(false);
    horizontalHeader()->setTextElideMode(Qt::ElideRight);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(fontMetrics().lineSpacing() + 6);
}

void PreviewTable::showRows(const DataPreview& data, Task task, bool hasReferenceFiles) {
    clear();
    setColumnCount(std::min(static_cast<int>(data.columns.size()), mostColumns));
    setRowCount(static_cast<int>(data.rows.size()));
    const auto tint =
        blend(palette().color(QPalette::Base), palette().color(QPalette::Active, QPalette::Highlight), 0.12F);
    auto bold = font();
    bold.setBold(true);
    for (int column = 0; column < columnCount(); ++column) {
        const auto role = task ? roleOf(hasReferenceFiles ? std::min(column, 1) : column, data, task) : QString();
        const auto name = toQString(data.columns[column]).simplified().left(longestCell);
        auto* header = new QTableWidgetItem(role.isEmpty()                     ? name
                                            : role.toLower() == name.toLower() ? role
                                                                               : tr("%1: %2").arg(role, name));
        header->setFont(role.isEmpty() ? font() : bold);
        setHorizontalHeaderItem(column, header);
        for (int row = 0; row < rowCount(); ++row) {
            const auto& cells = data.rows[row];
            const auto text = column < std::ssize(cells) ? toQString(cells[column]).left(longestCell) : QString();
            auto* item = new QTableWidgetItem(QString(text).replace('\n', QChar(0x21B5)));
            item->setToolTip("<p>" + text.toHtmlEscaped() + "</p>");
            if (!role.isEmpty())
                item->setBackground(tint);
            else if (task)
                item->setForeground(colourOf(Tone::Muted, palette()));
            setItem(row, column, item);
        }
    }
    fitColumns(task ? data.textColumn : std::nullopt);
}

/// Long texts share the room, so that the columns beside them stay in sight. A wide table scrolls to its text.
void PreviewTable::fitColumns(std::optional<int> textColumn) {
    constexpr int mostFittingColumns = 5;
    const int widest = 30 * fontMetrics().averageCharWidth();
    for (int column = 0; column < columnCount(); ++column) {
        const int wanted = std::max(sizeHintForColumn(column), horizontalHeader()->sectionSizeHint(column));
        const bool stretches = columnCount() <= mostFittingColumns && (wanted > widest || column == textColumn);
        horizontalHeader()->setSectionResizeMode(column, stretches ? QHeaderView::Stretch : QHeaderView::Interactive);
        if (!stretches)
            setColumnWidth(column, std::min(wanted, widest));
    }
    updateGeometries();
    horizontalScrollBar()->setValue(textColumn ? horizontalHeader()->sectionPosition(*textColumn) : 0);
}

} // namespace headscope
