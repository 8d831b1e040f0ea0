#pragma once

#include "engine/analyses/sentences/classfigures.h"
#include "engine/analyses/sentences/sentencequery.h"

#include <QAbstractTableModel>
#include <QThreadPool>
#include <QTimer>

namespace headscope {

/// A sentence table, searched and sorted on another thread. Rows show once they have their place in the order.
class SentenceModel : public QAbstractTableModel {
    Q_OBJECT

public:
    explicit SentenceModel(QObject* parent = nullptr);
    ~SentenceModel() override;

    /// The old table's figures go at once.
    void setTable(SentenceTable table);
    /// The same table, with more rows done.
    void advance(SentenceTable table);
    const SentenceQuery& query() const { return m_query; }
    void setQuery(const SentenceQuery& query);
    /// Whether what shows answers the query, with every row that was added.
    bool isSettled() const { return !m_isOutdated && !m_isArranging; }

    const SentenceTable& latest() const { return m_latest; }
    /// As it shows.
    const SentenceTable& table() const { return m_shown.table; }
    const std::vector<ClassColumn>& classFigures() const { return m_shown.classFigures; }
    int exampleAt(int row) const { return m_shown.order[row]; }
    /// Negative if the example does not match.
    int rowOf(int example) const;

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    void sort(int column, Qt::SortOrder order) override;

signals:
    /// After every change of what shows.
    void updated();
    /// The rows have a new order, in which the old place means nothing.
    void reordered();

private:
    struct Arrangement {
        SentenceTable table;
        SentenceQuery query;
        std::vector<int> order;
        std::vector<ClassColumn> classFigures;
    };

    void startArranging();
    void finishArranging(Arrangement arrangement, qint64 milliseconds);
    void present(Arrangement arrangement);
    QString textAt(int example, const SentenceColumn& column) const;

    SentenceTable m_latest;
    SentenceQuery m_query;
    Arrangement m_shown;
    bool m_isOutdated = false;
    bool m_isArranging = false;
    Cancellation m_arranging;
    /// Between arrangements while rows arrive.
    QTimer m_pause;
    QThreadPool m_worker;
};

} // namespace headscope
