#pragma once

#include "engine/jinja/value.h"

namespace headscope::jinja {

/// As in `value | name(arguments)`. The name is the arguments' callee.
Value applyFilter(const Value& value, const Arguments& arguments);

} // namespace headscope::jinja
