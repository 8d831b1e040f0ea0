#include "app/gui/pages/examples/sentencemodel.h"

#include "widgets/look.h"

#include <QElapsedTimer>
#include <numeric>

namespace headscope {
namespace {

/// While rows arrive, the order holds long enough to be read, and sorting leaves most of the time to the model.
constexpr qint64 shortestPause = 400;
constexpr qint64 pausePerWork = 5;
constexpr int longestToolTip = 1000;

QString toolTipOf(const QString& text) {
    const auto start = text.size() > longestToolTip ? text.left(longestToolTip) + "…" : text;
    return "<p style='white-space:pre-wrap'>" + start.toHtmlEscaped() + "</p>";
}

QString explanationOf(const SentenceColumn& column, const WorkspaceInfo& info) {
    switch (column.field) {
    case SentenceField::Number: return SentenceModel::tr("The example's place in the test set");
    case SentenceField::Damage:
        return SentenceModel::tr("Larger is worse: %1").arg(toQString(factsOf(damageFor(info)).title));
    case SentenceField::ConfidenceBefore:
    case SentenceField::ConfidenceAfter: return SentenceModel::tr("The probability of the predicted label");
    default: return toQString(column.title);
    }
}

} // namespace

SentenceModel::SentenceModel(QObject* parent) : QAbstractTableModel(parent) {
    m_worker.setMaxThreadCount(1);
    m_pause.setSingleShot(true);
    connect(&m_pause, &QTimer::timeout, this, [this] {
        if (m_isOutdated)
            startArranging();
    });
}

SentenceModel::~SentenceModel() {
    m_arranging.cancel();
    m_worker.waitForDone();
}

void SentenceModel::setTable(SentenceTable table) {
    const bool isSameData = m_latest.size() > 0 && &m_latest.info() == &table.info();
    const bool hasSameColumns = isSameData && m_latest.compares() == table.compares();
    Arrangement next{table, m_shown.query, m_shown.order, classFiguresOf(table)};
    if (!isSameData) {
        next.order.resize(table.size());
        std::iota(next.order.begin(), next.order.end(), 0);
    }
    auto previous = std::exchange(m_latest, std::move(table));
    if (hasSameColumns) {
        present(std::move(next));
    } else {
        beginResetModel();
        m_shown = std::move(next);
        endResetModel();
    }
    if (!isSameData || !isFromFile(m_query.sortField))
        emit reordered();
    startArranging();
    // Freeing many rows takes a while, so the worker holds them last.
    m_worker.start([previous = std::move(previous)] {});
    emit updated();
}

void SentenceModel::advance(SentenceTable table) {
    if (table.done() == m_latest.done())
        return;
    m_latest = std::move(table);
    m_isOutdated = true;
    if (!m_isArranging && (!m_pause.isActive() || m_latest.isComplete()))
        startArranging();
}

void SentenceModel::setQuery(const SentenceQuery& query) {
    if (std::exchange(m_query, query) != query)
        startArranging();
}

void SentenceModel::sort(int column, Qt::SortOrder order) {
    if (column >= 0 && column < columnCount())
        setQuery({m_query.search, m_query.filter, table().columns()[column].field, order == Qt::DescendingOrder,
                  m_query.within});
}

void SentenceModel::startArranging() {
    m_pause.stop();
    std::exchange(m_arranging, {}).cancel();
    m_isOutdated = false;
    m_isArranging = true;
    m_worker.start([this, cancellation = m_arranging, next = Arrangement{m_latest, m_query}]() mutable {
        QElapsedTimer clock;
        clock.start();
        try {
            next.order = arrange(next.table, next.query, cancellation);
        } catch (const Cancelled&) {
            return;
        }
        next.classFigures = classFiguresOf(next.table);
        auto deliver = [this, cancellation, next = std::move(next), milliseconds = clock.elapsed()]() mutable {
            if (!cancellation.isCancelled())
                finishArranging(std::move(next), milliseconds);
        };
        QMetaObject::invokeMethod(this, std::move(deliver), Qt::QueuedConnection);
    });
}

void SentenceModel::finishArranging(Arrangement arrangement, qint64 milliseconds) {
    m_isArranging = false;
    const bool isNewQuery = arrangement.query != m_shown.query;
    present(std::move(arrangement));
    if (isNewQuery)
        emit reordered();
    // Neither the first rows nor the last wait.
    if (table().done() > 0 && !m_latest.isComplete()) {
        m_pause.start(static_cast<int>(std::max(shortestPause, pausePerWork * milliseconds)));
    } else if (m_isOutdated) {
        startArranging();
    }
    emit updated();
}

void SentenceModel::present(Arrangement arrangement) {
    emit layoutAboutToBeChanged({}, VerticalSortHint);
    const auto previous = std::exchange(m_shown, std::move(arrangement));
    for (const auto& held : persistentIndexList())
        changePersistentIndex(held, index(rowOf(previous.order[held.row()]), held.column()));
    emit layoutChanged({}, VerticalSortHint);
}

int SentenceModel::rowOf(int example) const {
    const auto found = std::ranges::find(m_shown.order, example);
    return found == m_shown.order.end() ? -1 : static_cast<int>(found - m_shown.order.begin());
}

int SentenceModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_shown.order.size());
}

int SentenceModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(table().columns().size());
}

QString SentenceModel::textAt(int example, const SentenceColumn& column) const {
    if (!table().row(example) && !isFromFile(column.field))
        return column.field == SentenceField::Damage ? tr("pending") : "…";
    if (!column.decimals)
        return toQString(table().text(example, column.field));
    const auto number = table().number(example, column.field);
    if (!number)
        return tr("n/a");
    return (*number < 0 ? "−" : "") + formatNumber(std::abs(*number), *column.decimals);
}

QVariant SentenceModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid() || (role != Qt::DisplayRole && role != Qt::ToolTipRole))
        return {};
    const auto& column = table().columns()[index.column()];
    const int example = exampleAt(index.row());
    if (role == Qt::DisplayRole)
        return textAt(example, column);
    const auto text = toQString(table().text(example, column.field));
    return text.isEmpty() ? QVariant() : toolTipOf(text);
}

QVariant SentenceModel::headerData(int section, Qt::Orientation orientation, int role) const {
    if (orientation != Qt::Horizontal || section < 0 || section >= columnCount())
        return {};
    const auto& column = table().columns()[section];
    switch (role) {
    // Two lines keep the columns of figures narrow.
    case Qt::DisplayRole:
        return column.decimals ? toQString(column.title).replace(" before", "\nbefore").replace(" after", "\nafter")
                               : toQString(column.title);
    case Qt::ToolTipRole: return explanationOf(column, table().info());
    case Qt::InitialSortOrderRole:
        return column.field == SentenceField::Damage ? Qt::DescendingOrder : Qt::AscendingOrder;
    default: return {};
    }
}

} // namespace headscope
