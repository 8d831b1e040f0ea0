#include "app/gui/examplelistmodel.h"

namespace headscope {

void ExampleListModel::setExamples(const std::vector<Example>* examples) {
    beginResetModel();
    m_examples = examples;
    endResetModel();
}

int ExampleListModel::rowCount(const QModelIndex& parent) const {
    return parent.isValid() || !m_examples ? 0 : static_cast<int>(m_examples->size());
}

QVariant ExampleListModel::data(const QModelIndex& index, int role) const {
    if (role != Qt::DisplayRole)
        return {};
    const auto text = QString::fromStdString(m_examples->at(index.row()).text).simplified();
    return text.isEmpty() ? tr("(empty)") : text;
}

} // namespace headscope
