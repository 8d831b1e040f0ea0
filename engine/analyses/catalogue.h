#pragma once

#include "engine/study/analysis.h"

namespace headscope {

/// Every analysis, in the order of the help and of a report.
const Catalogue& catalogue();

} // namespace headscope
