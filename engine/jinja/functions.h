#pragma once

#include "engine/jinja/value.h"

namespace headscope::jinja {

/// The function of that name which every template has, or else an undefined value.
Value globalNamed(const std::string& name);

} // namespace headscope::jinja
