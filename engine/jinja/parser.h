#pragma once

#include "engine/jinja/syntax.h"

namespace headscope::jinja {

/// If it throws, `line` says where.
Block parse(std::string_view source, int& line);

} // namespace headscope::jinja
