#pragma once

#include "engine/jinja/value.h"

namespace headscope::jinja {

/// The method, bound to its owner, if Python has one of that name. One that is not supported is refused when called.
std::optional<Value> methodOf(const Value& owner, const std::string& name);

/// A dict's entries, each as a tuple.
Values pairsOf(const Value& dict);

} // namespace headscope::jinja
