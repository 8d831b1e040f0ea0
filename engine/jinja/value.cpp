#include "engine/jinja/value.h"

#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/jinja/text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace headscope::jinja {
namespace {

/// Of an allocation with its bookkeeping.
constexpr std::size_t overheadBytes = 112;
constexpr std::size_t allocationSteps = 2;

template <typename Contents>
struct Holder : Object {
    Contents contents;
    bool isUsedUp = false;
};

template <typename Contents>
std::shared_ptr<Object> makeHolder(Contents contents, std::size_t bytes) {
    spend(allocationSteps);
    auto holder = std::make_shared<Holder<Contents>>();
    holder->reservation.grow(overheadBytes + bytes);
    holder->contents = std::move(contents);
    return holder;
}

template <typename Contents>
Holder<Contents>& holderOf(const Value& value) {
    return static_cast<Holder<Contents>&>(*value.object());
}

} // namespace

Value Object::attribute(const std::string& name) {
    return Value::undefined(name);
}

Value::Value(std::string text, Kind kind) : m_kind(kind) {
    const auto bytes = text.size();
    checkTextSize(bytes);
    spend(bytes / copiedPerStep);
    m_object = makeHolder(std::move(text), bytes);
}

Value::Value(Values items, Kind kind) : m_kind(kind) {
    const auto bytes = items.capacity() * sizeof(Value);
    m_object = makeHolder(std::move(items), bytes);
    for (const auto& item : *this)
        hold(item);
}

Value::Value(Entries entries) : m_kind(Kind::Dict) {
    const auto bytes = entries.capacity() * sizeof(Entry);
    m_object = makeHolder(std::move(entries), bytes);
    for (const auto& entry : this->entries())
        hold(entry.value);
}

Value::Value(Callable callable, Kind kind) : m_kind(kind), m_object(makeHolder(std::move(callable), 0)) {}

void Value::hold(const Value& part) {
    spend(1);
    part.requireStorable();
    m_object->nesting = std::max(m_object->nesting, 1 + (part.m_object ? part.m_object->nesting : 0));
    if (m_object->nesting > deepestNesting)
        throw InputError("lists and dicts are nested more than ", deepestNesting, " deep");
}

Value Value::boolean(bool truth) {
    auto value = integer(truth);
    value.m_kind = Kind::Boolean;
    return value;
}

Value Value::integer(std::int64_t number) {
    Value value;
    value.m_kind = Kind::Integer;
    value.m_bits = number;
    return value;
}

Value Value::real(double number) {
    if (!std::isfinite(number))
        refuse("a number that is not finite");
    auto value = integer(std::bit_cast<std::int64_t>(number));
    value.m_kind = Kind::Real;
    return value;
}

bool Value::isTrue() const {
    if (isNumber())
        return number() != 0;
    if (isText())
        return !text().empty();
    if (hasItems())
        return is(Kind::Generator) || !items().empty();
    return is(Kind::Dict) ? !entries().empty() : m_kind > Kind::Dict;
}

std::int64_t Value::whole() const {
    if (!isWhole())
        failAsNot("an integer");
    return m_bits;
}

double Value::number() const {
    if (!isNumber())
        failAsNot("a number");
    return isWhole() ? static_cast<double>(m_bits) : std::bit_cast<double>(m_bits);
}

const std::string& Value::text() const {
    if (!isText())
        failAsNot("a string");
    return holderOf<std::string>(*this).contents;
}

const std::string& Value::plainText() const {
    if (is(Kind::Markup))
        refuse("this use of a string marked 'safe'");
    return text();
}

const Values& Value::items() const {
    if (!hasItems())
        failAsNot("a list");
    return holderOf<Values>(*this).contents;
}

const Entries& Value::entries() const {
    if (!is(Kind::Dict))
        failAsNot("a dict");
    return holderOf<Entries>(*this).contents;
}

Value Value::call(const Arguments& arguments) const {
    if (!is(Kind::Method) && !is(Kind::Function))
        failAsNot("a function");
    return holderOf<Callable>(*this).contents(arguments);
}

Value Value::elements() const {
    if (is(Kind::Generator) && std::exchange(holderOf<Values>(*this).isUsedUp, true))
        refuse("a second reading of a generator (add '| list')");
    if (hasItems())
        return *this;
    Values parts;
    if (isText()) {
        for (std::string_view rest = text(); !rest.empty();)
            parts.emplace_back(encodeUtf8(std::u32string{takeCharacter(rest)}));
    } else if (is(Kind::Dict)) {
        for (const auto& entry : entries())
            parts.push_back(entry.key);
    } else if (!is(Kind::Undefined)) {
        failAsNot("a list, a dict or a string");
    }
    return Value(std::move(parts));
}

std::int64_t Value::length() const {
    if (isText())
        return countCharacters(text());
    if (is(Kind::Dict))
        return std::ssize(entries());
    if (is(Kind::Generator))
        failAsNot("a list");
    return is(Kind::Undefined) ? 0 : std::ssize(items());
}

const char* Value::description() const {
    static constexpr std::array descriptions{"an undefined value",
                                             "none",
                                             "a boolean",
                                             "an integer",
                                             "a float",
                                             "a string",
                                             "a string marked 'safe'",
                                             "a list",
                                             "a tuple",
                                             "a range",
                                             "a dict's view",
                                             "a generator",
                                             "a dict",
                                             "a namespace",
                                             "a loop",
                                             "a method",
                                             "a function"};
    static_assert(descriptions.size() == static_cast<std::size_t>(Kind::Function) + 1);
    return descriptions[static_cast<std::size_t>(m_kind)];
}

void Value::requireDefined() const {
    if (is(Kind::Undefined))
        throw InputError("'", excerpt(holderOf<std::string>(*this).contents), "' is undefined");
}

void Value::requireStorable() const {
    if (m_kind > Kind::Dict)
        refuse(description(), " inside a list, a dict or a namespace");
}

void Value::failAsNot(std::string_view expected) const {
    requireDefined();
    throw InputError("expected ", expected, ", but found ", description());
}

const Value* Variables::find(const std::string& name) const {
    spend(1 + name.size() / scannedPerStep);
    const auto found = m_values.find(name);
    return found == m_values.end() ? nullptr : &found->second;
}

void Variables::set(const std::string& name, Value value) {
    spend(allocationSteps + name.size() / scannedPerStep);
    if (m_values.insert_or_assign(name, std::move(value)).second)
        m_reservation.grow(overheadBytes + name.size());
}

Value Namespace::attribute(const std::string& name) {
    const auto* value = variables.find(name);
    return value ? *value : Value::undefined(name);
}

void Namespace::set(const std::string& name, Value value) {
    if (name.starts_with('_'))
        throw InputError("a namespace cannot hold '", excerpt(name), "', which begins with an underscore");
    value.requireStorable();
    variables.set(name, std::move(value));
}

const Value& Arguments::required(const Argument& argument) const {
    if (!argument)
        throw InputError("'", callee, "' lacks an argument");
    return *argument;
}

void Arguments::bindInto(Argument* bound, std::initializer_list<std::string_view> parameters) const {
    if (positional.size() > parameters.size())
        refuse("'", callee, "' with ", positional.size(), positional.size() == 1 ? " argument" : " arguments");
    std::ranges::copy(positional, bound);
    for (const auto& [name, value] : named) {
        const auto* parameter = std::ranges::find(parameters, name);
        if (parameter == parameters.end())
            refuse("the argument '", excerpt(name), "' of '", callee, "'");
        if (std::exchange(bound[parameter - parameters.begin()], value))
            throw InputError("'", callee, "' is given '", name, "' twice");
    }
}

bool isGiven(const Argument& argument) {
    return argument && !argument->is(Kind::None);
}

bool isOn(const Argument& argument) {
    return argument && argument->isTrue();
}

} // namespace headscope::jinja
