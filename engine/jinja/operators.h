#pragma once

#include "engine/jinja/value.h"

namespace headscope::jinja {

using Operator = Value (*)(const Value& left, const Value& right);

/// For a symbol such as "+", "<=" or "not in".
Operator operatorFor(std::string_view symbol);

bool isEqual(const Value& left, const Value& right);
bool isLess(const Value& left, const Value& right);
Value negated(const Value& value);
/// A string, a list or a tuple, so many times over.
Value repeated(const Value& value, std::int64_t times);

/// Throws if the key is of a kind that no dict here can have.
void requireKey(const Value& key);
const Value* findEntry(const Entries& entries, const Value& key);
void setEntry(Entries& entries, const Value& key, const Value& value);

} // namespace headscope::jinja
