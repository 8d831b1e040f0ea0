#pragma once

#include "engine/jinja/value.h"

namespace headscope::jinja {

/// owner.name, where a method hides an entry of its name.
Value attributeOf(const Value& owner, const Value& name);
/// owner[key], where an entry hides a method of its name.
Value itemOf(const Value& owner, const Value& key);
/// owner[start:stop:step], with none for what is left out.
Value sliceOf(const Value& owner, const Value& start, const Value& stop, const Value& step);

} // namespace headscope::jinja
