#pragma once

#include "engine/analyses/headpage/headpage.h"

namespace headscope {

/// Reads the head's attention on the sample, and sets the page's habits at the end.
Steps watchHead(HeadPageAnalysis& page, Context& context);

} // namespace headscope
