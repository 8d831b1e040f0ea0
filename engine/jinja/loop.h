#pragma once

#include "engine/jinja/value.h"

namespace headscope::jinja {

/// The variable `loop`. Items are tested no sooner than needed, since the body may change what the condition reads.
class Loop : public Object {
public:
    /// Gives nothing for an item that is to be left out.
    using Sieve = std::function<std::optional<Value>(const Value&)>;

    Loop(const Value& source, Sieve sieve) : m_source(source.elements()), m_sieve(std::move(sieve)) {}

    /// Begins the next turn, if there is one, and gives its item.
    std::optional<Value> advance();
    Value attribute(const std::string& name) override;

private:
    bool reaches(std::int64_t index);

    Value m_source;
    Sieve m_sieve;
    std::size_t m_tested = 0;
    Values m_items;
    std::int64_t m_index = -1;
};

} // namespace headscope::jinja
