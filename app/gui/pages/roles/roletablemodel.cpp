#include "app/gui/pages/roles/roletablemodel.h"

#include "app/gui/pages/roles/rolebars.h"
#include "widgets/look.h"

namespace headscope {
namespace {

QVariant alignmentOf(int column) {
    return int{column >= RoleTableModel::Score ? Qt::AlignRight : Qt::AlignLeft} | Qt::AlignVCenter;
}

} // namespace

void RoleTableModel::setTests(std::vector<RoleScore> tests) {
    beginResetModel();
    m_tests = std::move(tests);
    endResetModel();
}

int RoleTableModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : static_cast<int>(m_tests.size());
}

int RoleTableModel::columnCount(const QModelIndex& parent) const {
    return parent.isValid() ? 0 : ColumnCount;
}

QVariant RoleTableModel::data(const QModelIndex& index, int role) const {
    if (role == Qt::TextAlignmentRole)
        return alignmentOf(index.column());
    if (role != Qt::DisplayRole && role != Qt::UserRole)
        return {};
    const auto& test = m_tests.at(index.row());
    const auto either = [role](const QString& shown, const QVariant& key) {
        return role == Qt::DisplayRole ? QVariant(shown) : key;
    };
    switch (index.column()) {
    // Rows come in the order of their heads, in which enc.2 is before enc.10.
    case Head: return either(toQString(test.head.name()), index.row());
    case Test: return testTitle(test);
    case Score: return either(formatShare(test.score), test.score);
    case Baseline: return either(formatShare(test.baseline), test.baseline);
    default: return either(formatCount(test.cases), static_cast<qlonglong>(test.cases));
    }
}

QVariant RoleTableModel::headerData(int section, Qt::Orientation, int role) const {
    if (role == Qt::TextAlignmentRole)
        return alignmentOf(section);
    const QStringList titles{tr("Head"), tr("Role"), tr("Score"), tr("Baseline"), tr("Cases")};
    return role == Qt::DisplayRole ? titles.value(section) : QVariant();
}

} // namespace headscope
