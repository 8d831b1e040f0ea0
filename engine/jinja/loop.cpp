#include "engine/jinja/loop.h"

namespace headscope::jinja {

bool Loop::reaches(std::int64_t index) {
    while (std::ssize(m_items) <= index && m_tested < m_source.items().size()) {
        spend(1);
        if (auto item = m_sieve(m_source.items()[m_tested++])) {
            reservation.grow(2 * sizeof(Value));
            m_items.push_back(*std::move(item));
        }
    }
    return index < std::ssize(m_items);
}

std::optional<Value> Loop::advance() {
    return reaches(++m_index) ? std::optional(m_items[m_index]) : std::nullopt;
}

Value Loop::attribute(const std::string& name) {
    if (name == "index" || name == "index0")
        return Value::integer(m_index + (name == "index"));
    if (name == "first")
        return Value::boolean(m_index == 0);
    if (name == "last")
        return Value::boolean(!reaches(m_index + 1));
    if (name == "previtem" && m_index > 0)
        return m_items[m_index - 1];
    if (name == "nextitem" && reaches(m_index + 1))
        return m_items[m_index + 1];
    if (name == "length" || name == "revindex" || name == "revindex0") {
        reaches(INT64_MAX);
        return Value::integer(std::ssize(m_items) - (name == "length" ? 0 : m_index + (name == "revindex0")));
    }
    if (name == "cycle" || name == "changed" || name == "depth" || name == "depth0")
        refuse("'loop.", name, "'");
    return Value::undefined(name);
}

} // namespace headscope::jinja
