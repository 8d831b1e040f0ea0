#pragma once

#include "engine/core/tasks/task.h"
#include "engine/data/columns.h"
#include "engine/data/dataset.h"
#include "engine/data/layouts/layout.h"

namespace headscope {

/// Whether any row has a label or a reference.
bool holdsAnswers(const Table& table, const Columns& columns, const DataOptions& options, Task task);

/// A classifier's labels in the whole table, sorted. Empty if there are more than `most`.
std::vector<std::string> distinctLabels(const Table& table, const Columns& columns, const DataOptions& options,
                                        std::size_t most);

/// Adds an example for each usable row, up to the limit, and a note for each reason why rows were left out.
void addExamples(Dataset& dataset, const Table& table, const Columns& columns, const DataOptions& options, Task task);

/// The same for a table in that layout.
void addExamples(Dataset& dataset, const Table& table, const Layout& layout, std::size_t wanted);

} // namespace headscope
