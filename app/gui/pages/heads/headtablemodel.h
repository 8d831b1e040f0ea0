#pragma once

#include "app/gui/state/desk.h"
#include "engine/analyses/behaviours/behaviours.h"

#include <QAbstractTableModel>

namespace headscope {

/// Which heads a list keeps.
struct HeadFilter {
    enum class Kind { All, Top, BottomShare, Off, WithRole };

    Kind kind = Kind::All;
    /// A number of heads, or a percentage of them.
    int amount = 0;
    Role role = Role::Induction;
    /// If set, the heads are first ranked by it.
    std::optional<Behaviour> behaviour;
};

/// The heads in order of one score, with a box that says whether each is on. A row's header is its rank among all.
class HeadTableModel : public QAbstractTableModel {
    Q_OBJECT

public:
    enum Column {
        Head,
        Importance,
        Effect,
        Roles,
        Relevance,
        Confidence,
        AttnLrp,
        FirstBehaviour,
        ColumnCount = FirstBehaviour + allBehaviours.size()
    };
    static Column columnOf(Behaviour behaviour) {
        return static_cast<Column>(FirstBehaviour + static_cast<int>(behaviour));
    }

    HeadTableModel(Desk& desk, QObject* parent) : QAbstractTableModel(parent), m_desk(desk) {}

    /// Reads the study again.
    void refresh();
    void setFilter(HeadFilter filter);
    const HeadFilter& filter() const { return m_filter; }
    HeadId headAt(int row) const { return m_rows.at(row).head; }
    /// Negative if it is not listed.
    int rowOf(HeadId head) const;
    bool hasValues(int column) const { return column == Head || !m_values.at(column).values().empty(); }
    /// The score by which the heads are ranked, whatever their order.
    Column rankedBy() const { return m_rankedBy; }
    std::optional<double> valueAt(HeadId head, int column) const;
    /// For an axis, as in "Importance".
    QString quantityAt(int column) const;
    /// Whether its values may still change.
    bool isPartial(int column) const { return m_isPartial.at(column); }

    int rowCount(const QModelIndex& parent = {}) const override {
        return parent.isValid() ? 0 : static_cast<int>(m_rows.size());
    }
    int columnCount(const QModelIndex& parent = {}) const override { return parent.isValid() ? 0 : ColumnCount; }
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;
    Qt::ItemFlags flags(const QModelIndex& index) const override;
    bool setData(const QModelIndex& index, const QVariant& value, int role) override;
    void sort(int column, Qt::SortOrder order) override;

signals:
    void arranged();

private:
    struct Row {
        HeadId head;
        /// Zero for a head without that score.
        int rank = 0;
    };

    std::vector<Row> ranking() const;
    bool passes(const Row& row, int ranked) const;
    void arrange();
    QString textAt(HeadId head, int column) const;
    QString explanationAt(int column) const;

    Desk& m_desk;
    /// Larger matters more. For the roles, their number.
    std::array<HeadScores, ColumnCount> m_values;
    std::array<bool, ColumnCount> m_isPartial{};
    std::vector<HeadId> m_heads;
    Effects m_effects;
    std::map<HeadId, std::set<Role>> m_roles;
    double m_largestHarm = 0;
    HeadFilter m_filter;
    Column m_sortedBy = Importance;
    Column m_rankedBy = Importance;
    Qt::SortOrder m_order = Qt::DescendingOrder;
    std::vector<Row> m_rows;
};

} // namespace headscope
