#pragma once

#include "engine/core/tasks/task.h"
#include "engine/data/previews.h"

#include <QTableWidget>

namespace headscope {

/// The first rows of a data file, with the columns in use named for their roles and the others faded.
class PreviewTable : public QTableWidget {
    Q_OBJECT

public:
    explicit PreviewTable(QWidget* parent = nullptr);
    /// Without a task, no column has a role. Reference files are the last columns.
    void showRows(const DataPreview& data, Task task, bool hasReferenceFiles);

private:
    void fitColumns(std::optional<int> textColumn);
};

} // namespace headscope
