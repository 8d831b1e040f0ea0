#pragma once

#include "engine/jinja/syntax.h"

namespace headscope::jinja {

/// If it throws, `line` says where.
std::string renderBlock(const Block& body, const Variables& given, int& line);

} // namespace headscope::jinja
