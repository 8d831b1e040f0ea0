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
    const auto& example = m_examples->at(index.row());
    const auto text =
        QString::fromStdString(example.pair ? example.text + " | " + *example.pair : example.text).simplified();
    return text.isEmpty() ? tr("(empty)") : text;
}

} // namespace headscope
