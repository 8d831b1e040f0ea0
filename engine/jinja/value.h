#pragma once

#include "engine/jinja/budget.h"

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

namespace headscope::jinja {

/// Python's types. Those that look alike are kept apart, because templates can tell them apart.
enum class Kind {
    Undefined,
    None,
    Boolean,
    Integer,
    Real,
    String,
    /// What the filter `safe` makes: a string that escapes whatever is added to it.
    Markup,
    List,
    Tuple,
    Range,
    /// What a dict's keys(), values() and items() give.
    View,
    /// What filters such as `map` give: always true, without a length, and good for one reading.
    Generator,
    Dict,
    // No value may hold one of these. So there are no cycles, and a loop or a macro never outlives its scope.
    Namespace,
    Loop,
    Method,
    Function
};

class Value;
struct Arguments;
struct Entry;
using Values = std::vector<Value>;
using Entries = std::vector<Entry>;
using Callable = std::function<Value(const Arguments&)>;

/// What a value keeps on the heap.
struct Object {
    virtual ~Object() = default;
    /// Of a namespace or a loop.
    virtual Value attribute(const std::string& name);

    Reservation reservation;
    int nesting = 0;
};

/// Cheap to copy. Only namespaces, loops and generators ever change.
class Value {
public:
    /// None.
    Value() = default;
    explicit Value(std::string text, Kind kind = Kind::String);
    explicit Value(Values items, Kind kind = Kind::List);
    /// The keys must differ.
    explicit Value(Entries entries);
    Value(Callable callable, Kind kind);
    Value(std::shared_ptr<Object> object, Kind kind) : m_kind(kind), m_object(std::move(object)) {}
    /// `name` is for the message, should the value be used.
    static Value undefined(std::string name) { return Value(std::move(name), Kind::Undefined); }
    static Value boolean(bool truth);
    static Value integer(std::int64_t number);
    static Value real(double number);

    Kind kind() const { return m_kind; }
    bool is(Kind kind) const { return m_kind == kind; }
    bool isWhole() const { return is(Kind::Boolean) || is(Kind::Integer); }
    bool isNumber() const { return isWhole() || is(Kind::Real); }
    bool isText() const { return is(Kind::String) || is(Kind::Markup); }
    bool hasItems() const { return m_kind >= Kind::List && m_kind <= Kind::Generator; }
    bool isIndexed() const { return isText() || (m_kind >= Kind::List && m_kind <= Kind::Range); }
    bool isTrue() const;

    // Each throws if the value is of another kind.
    std::int64_t whole() const;
    double number() const;
    const std::string& text() const;
    /// Also refuses markup, for operations that would treat it in a way of its own.
    const std::string& plainText() const;
    const Values& items() const;
    const Entries& entries() const;
    Value call(const Arguments& arguments) const;

    Values::const_iterator begin() const { return items().begin(); }
    Values::const_iterator end() const { return items().end(); }
    Object* object() const { return m_object.get(); }
    /// What a loop over it would see, as a value that has items. Uses up a generator.
    Value elements() const;
    std::int64_t length() const;

    /// As in "a list".
    const char* description() const;
    void requireDefined() const;
    void requireStorable() const;
    [[noreturn]] void failAsNot(std::string_view expected) const;

private:
    void hold(const Value& part);

    Kind m_kind = Kind::None;
    std::int64_t m_bits = 0;
    std::shared_ptr<Object> m_object;
};

struct Entry {
    Value key;
    Value value;
};

/// The contents of a scope or a namespace.
class Variables {
public:
    const Value* find(const std::string& name) const;
    void set(const std::string& name, Value value);

private:
    std::map<std::string, Value> m_values;
    Reservation m_reservation;
};

struct Namespace : Object {
    Value attribute(const std::string& name) override;
    void set(const std::string& name, Value value);

    Variables variables;
};

using Argument = std::optional<Value>;

struct Arguments {
    /// The arguments in the order of the parameters. A parameter named "" is only positional.
    template <typename... Names>
    auto bind(Names... parameters) const {
        std::array<Argument, sizeof...(Names)> bound;
        bindInto(bound.data(), {std::string_view(parameters)...});
        return bound;
    }
    const Value& required(const Argument& argument) const;

    /// For messages.
    std::string_view callee;
    Values positional;
    std::vector<std::pair<std::string_view, Value>> named;

private:
    void bindInto(Argument* bound, std::initializer_list<std::string_view> parameters) const;
};

/// Whether it is given, and not as none.
bool isGiven(const Argument& argument);
bool isOn(const Argument& argument);

} // namespace headscope::jinja
