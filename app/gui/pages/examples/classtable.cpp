#include "app/gui/pages/examples/classtable.h"

#include "app/gui/pages/examples/sentencemodel.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QHeaderView>
#include <QLabel>
#include <QSortFilterProxyModel>
#include <QTableView>

namespace headscope {
namespace {

constexpr int sortRole = Qt::UserRole;
constexpr int widestName = 220;

} // namespace

class ClassTable::Model : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    /// Returns whether the rows or columns are new.
    bool setFigures(const std::vector<std::string>& names, const std::vector<ClassColumn>& columns) {
        const bool isNew =
            names != m_names || !std::ranges::equal(columns, m_columns, {}, &ClassColumn::title, &ClassColumn::title);
        if (isNew)
            beginResetModel();
        m_names = names;
        m_columns = columns;
        if (isNew)
            endResetModel();
        else if (rowCount({}) > 0)
            emit dataChanged(index(0, 0), index(rowCount({}) - 1, columnCount({}) - 1));
        return isNew;
    }

    int rowCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_names.size());
    }

    int columnCount(const QModelIndex& parent) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_columns.size()) + 1;
    }

    QVariant data(const QModelIndex& index, int role) const override {
        if (index.column() == 0) {
            const auto name = toQString(m_names[index.row()]);
            if (role == Qt::ToolTipRole)
                return plainToolTip(name);
            return role == Qt::DisplayRole || role == sortRole ? name : QVariant();
        }
        const auto& column = m_columns[index.column() - 1];
        const double value = column.values[index.row()];
        switch (role) {
        case Qt::DisplayRole:
            if (!hasFigures)
                return QString("…");
            return column.isCount ? formatCount(std::llround(value)) : formatNumber(value, 1);
        case Qt::TextAlignmentRole: return (Qt::AlignRight | Qt::AlignVCenter).toInt();
        case sortRole: return value;
        default: return {};
        }
    }

    QVariant headerData(int section, Qt::Orientation orientation, int role) const override {
        if (orientation != Qt::Horizontal || role != Qt::DisplayRole)
            return {};
        return section == 0 ? ClassTable::tr("Class") : toQString(m_columns[section - 1].title).replace(' ', '\n');
    }

    bool hasFigures = false;

private:
    std::vector<std::string> m_names;
    std::vector<ClassColumn> m_columns;
};

ClassTable::ClassTable(const SentenceModel& sentences, QWidget* parent)
    : QWidget(parent), m_sentences(sentences), m_model(new Model(this)), m_view(new QTableView),
      m_caption(asParagraph(plainLabel())) {
    auto* sorted = new QSortFilterProxyModel(this);
    sorted->setSourceModel(m_model);
    sorted->setSortRole(sortRole);
    m_view->setObjectName("classes");
    m_view->setAccessibleName(tr("Figures per class"));
    m_view->setModel(sorted);
    m_view->setSelectionBehavior(QAbstractItemView::SelectRows);
    m_view->setHorizontalScrollMode(QAbstractItemView::ScrollPerPixel);
    m_view->setTabKeyNavigation(false);
    m_view->setShowGrid(false);
    m_view->setWordWrap(false);
    m_view->setAlternatingRowColors(true);
    m_view->verticalHeader()->hide();
    m_view->verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
    m_view->horizontalHeader()->setHighlightSections(false);
    m_view->horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    m_view->setSortingEnabled(true);
    m_caption->setObjectName("classCaption");

    auto* layout = columnIn(this, spacing::tight);
    layout->addWidget(m_view, 1);
    layout->addWidget(m_caption);
    connect(&sentences, &SentenceModel::updated, this, &ClassTable::refresh);
}

void ClassTable::refresh() {
    const auto& table = m_sentences.table();
    const auto& figures = m_sentences.classFigures();
    m_model->hasFigures = table.done() > 0;
    if (m_model->setFigures(figures.empty() ? std::vector<std::string>() : table.info().labels, figures)) {
        m_view->resizeColumnToContents(0);
        m_view->setColumnWidth(0, std::min(m_view->columnWidth(0), widestName));
        // Qt's own widths leave room for an arrow in every heading.
        for (int column = 1; column < m_model->columnCount({}); ++column) {
            const auto heading = m_model->headerData(column, Qt::Horizontal, Qt::DisplayRole).toString();
            m_view->setColumnWidth(column, fontMetrics().size(0, heading + "\n100.0").width() + 10);
        }
    }
    m_caption->setText(
        table.isComplete()
            ? tr("Over all %1 examples").arg(formatCount(table.size()))
            : tr("Partial: over %1 of %2 examples").arg(formatCount(table.done()), formatCount(table.size())));
    setTone(m_caption, table.isComplete() ? Tone::Muted : Tone::Caution);
}

} // namespace headscope
