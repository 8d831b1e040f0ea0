#pragma once

#include "engine/analyses/roles/rolereport.h"

#include <QAbstractTableModel>

namespace headscope {

/// A row for each test of a head. Qt::UserRole holds what a column sorts by.
class RoleTableModel : public QAbstractTableModel {
public:
    enum Column { Head, Test, Score, Baseline, Cases, ColumnCount };

    using QAbstractTableModel::QAbstractTableModel;

    void setTests(std::vector<RoleScore> tests);
    const std::vector<RoleScore>& tests() const { return m_tests; }

    int rowCount(const QModelIndex& parent = {}) const override;
    int columnCount(const QModelIndex& parent = {}) const override;
    QVariant data(const QModelIndex& index, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    std::vector<RoleScore> m_tests;
};

} // namespace headscope
