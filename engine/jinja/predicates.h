#pragma once

#include "engine/jinja/value.h"

namespace headscope::jinja {

/// Jinja's tests, as in `value is name(arguments)`. The name is the arguments' callee.
bool passesTest(const Value& value, const Arguments& arguments);

} // namespace headscope::jinja
