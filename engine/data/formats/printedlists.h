#pragma once

#include "engine/data/table.h"

namespace headscope {

/// CSV has no lists, so pandas writes them into cells as Python or NumPy prints them, and others as JSON. This reads
/// such cells in the columns of messages, choices, passages and tags, as if the file were JSONL.
void expandPrintedLists(Table& table);

} // namespace headscope
