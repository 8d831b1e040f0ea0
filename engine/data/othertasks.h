#pragma once

#include "engine/core/dataoptions.h"
#include "engine/core/tasks/task.h"
#include "engine/data/table.h"

namespace headscope {

/// By its columns: multiple choice, conversations, instructions and the like.
void refuseOtherTasks(const Table& table, const DataOptions& options, Task task);

/// By the names of its columns, or by a column of letters.
bool seemsToHoldChoices(const Table& table);

} // namespace headscope
