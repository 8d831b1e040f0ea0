#pragma once

#include "engine/analyses/roles/rolereport.h"

#include <QSplitter>

class QCheckBox;
class QLabel;
class QSortFilterProxyModel;
class QTreeView;

namespace headscope {

struct Figure;
class FigureSaver;
class RoleBars;
class RoleExamples;
class RoleTableModel;
struct Desk;

/// The table of roles, and beside it the evidence for the current head.
class RoleResults : public QSplitter {
    Q_OBJECT

public:
    explicit RoleResults(Desk& desk, QWidget* parent = nullptr);

    /// Null: there is none.
    void setReport(std::shared_ptr<const RoleReport> report);
    /// For the page to place.
    FigureSaver* saver() const { return m_saver; }

private:
    QWidget* createTable();
    QWidget* createPlot();
    void fillTable();
    /// Shows the current head's test of that title, or else its most telling one.
    void showEvidence(const QString& title = {});
    void markRow(const RoleScore* test);
    QString whyUntested(HeadId head) const;
    Figure figureOf(const QString& name, const QString& title, const std::vector<RoleScore>& drawn,
                    const std::vector<RoleScore>& listed) const;

    Desk& m_desk;
    std::shared_ptr<const RoleReport> m_report;
    RoleTableModel* m_model;
    QSortFilterProxyModel* m_sorted;
    QTreeView* m_table;
    QCheckBox* m_showsAll;
    QLabel* m_heading;
    FigureSaver* m_saver;
    RoleBars* m_bars;
    RoleExamples* m_examples;
    /// Set while the table and the evidence follow each other, so that neither answers back.
    bool m_isSyncing = false;
};

} // namespace headscope
