#pragma once

#include "app/gui/controls/lazyview.h"
#include "app/gui/pages/heads/headtablemodel.h"
#include "widgets/figures/figure.h"

class QComboBox;
class QLabel;
class QPushButton;
class QTableView;

namespace headscope {

class RankPlot;

/// The ranked heads, under a filter that selects what it lists, and a button that switches the selection.
class HeadList : public LazyView {
    Q_OBJECT

public:
    explicit HeadList(Desk& desk, QWidget* parent = nullptr);

    void rankBy(HeadTableModel::Column column);
    /// The listed heads in their order, with every score, as numbers.
    Figure figure() const;

private:
    CsvTable numbers() const;
    void createFilter();
    void createTable();
    void applyFilter();
    void refresh() override;
    void followRows();
    void showSelection();
    void showStatus();
    QString explainEmptiness() const;
    void fitColumns();
    bool eventFilter(QObject* watched, QEvent* event) override;

    HeadTableModel* m_model;
    QTableView* m_table;
    QComboBox* m_filter;
    QPushButton* m_switch;
    QLabel* m_status;
    QLabel* m_emptiness;
    /// Only for figures.
    RankPlot* m_bars;
    std::vector<HeadFilter> m_filters;
    /// What the filter selected last, so that a selection by hand stays until the filter finds other heads.
    std::set<HeadId> m_filtered;
    bool m_wasMeasured = false;
    /// Set while the table and the focus follow each other, so that neither answers back.
    bool m_isSyncing = false;
};

} // namespace headscope
