#pragma once

#include "tests/properties/parsers.h"

namespace headscope::test {

/// Chat templates, each with its variables.
std::vector<Sample> templateSamples();

} // namespace headscope::test
