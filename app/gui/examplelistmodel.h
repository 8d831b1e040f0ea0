#pragma once

#include "engine/core/example.h"

#include <QAbstractListModel>

namespace headscope {

/// The test set's texts, read in place.
class ExampleListModel : public QAbstractListModel {
    Q_OBJECT

public:
    using QAbstractListModel::QAbstractListModel;

    /// They must live until the next call.
    void setExamples(const std::vector<Example>* examples);
    int rowCount(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;

private:
    const std::vector<Example>* m_examples = nullptr;
};

} // namespace headscope
