#pragma once

#include "engine/data/table.h"

namespace headscope {

/// The references in the order of the sources: by document and id where both have those, and otherwise line by line.
/// Throws InputError unless each has its counterpart. Spare blank lines at the end need none, and stay.
Table alignedWith(const Table& sources, Table references);

} // namespace headscope
