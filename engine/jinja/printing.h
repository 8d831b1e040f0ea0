#pragma once

#include "engine/jinja/value.h"

namespace headscope::jinja {

/// Python's str(). Markup stays markup.
Value toText(const Value& value);

struct JsonStyle {
    bool isAscii = false;
    bool sortsKeys = false;
    std::optional<std::string> indent;
    std::string afterItem = ", ";
    std::string afterKey = ": ";
};

/// Python's json.dumps().
std::string toJson(const Value& value, const JsonStyle& style);

} // namespace headscope::jinja
