#include "engine/jinja/predicates.h"

#include "engine/core/strings.h"
#include "engine/jinja/operators.h"

namespace headscope::jinja {
namespace {

template <Kind kind>
bool isOfKind(const Value& value) {
    return value.is(kind);
}

bool isSequence(const Value& value) {
    return value.isIndexed() || value.is(Kind::Dict) || value.is(Kind::Undefined);
}

bool leavesRemainder(const Value& value, const Value& divisor, int remainder) {
    return isEqual(operatorFor("%")(value, divisor), Value::integer(remainder));
}

bool isSameAs(const Value& value, const Value& other) {
    if (!other.is(Kind::None) && !other.is(Kind::Boolean))
        refuse("'sameas' with ", other.description());
    return value.kind() == other.kind() && isEqual(value, other);
}

} // namespace

bool passesTest(const Value& value, const Arguments& arguments) {
    static const std::map<std::string_view, bool (*)(const Value&)> properties{
        {"boolean", isOfKind<Kind::Boolean>},
        {"defined", [](const Value& tested) { return !tested.is(Kind::Undefined); }},
        {"even", [](const Value& tested) { return leavesRemainder(tested, Value::integer(2), 0); }},
        {"false", [](const Value& tested) { return isSameAs(tested, Value::boolean(false)); }},
        {"float", isOfKind<Kind::Real>},
        {"integer", isOfKind<Kind::Integer>},
        {"iterable",
         [](const Value& tested) { return isSequence(tested) || tested.hasItems() || tested.is(Kind::Loop); }},
        {"mapping", isOfKind<Kind::Dict>},
        {"none", isOfKind<Kind::None>},
        {"number", [](const Value& tested) { return tested.isNumber(); }},
        {"odd", [](const Value& tested) { return leavesRemainder(tested, Value::integer(2), 1); }},
        {"sequence", isSequence},
        {"string", [](const Value& tested) { return tested.isText(); }},
        {"true", [](const Value& tested) { return isSameAs(tested, Value::boolean(true)); }},
        {"undefined", isOfKind<Kind::Undefined>}};
    static const std::map<std::string_view, std::string_view> comparisons{
        {"==", "=="},         {"eq", "=="},      {"equalto", "=="}, {"!=", "!="}, {"ne", "!="}, {"<", "<"},
        {"lt", "<"},          {"lessthan", "<"}, {"<=", "<="},      {"le", "<="}, {">", ">"},   {"gt", ">"},
        {"greaterthan", ">"}, {">=", ">="},      {"ge", ">="},      {"in", "in"}};

    spend(2);
    const auto name = arguments.callee;
    if (const auto property = properties.find(name); property != properties.end()) {
        arguments.bind();
        return property->second(value);
    }
    const auto comparison = comparisons.find(name);
    if (comparison == comparisons.end() && name != "sameas" && name != "divisibleby")
        refuse("the test '", excerpt(name), "'");
    const auto [argument] = arguments.bind("");
    const auto& other = arguments.required(argument);
    if (comparison != comparisons.end())
        return operatorFor(comparison->second)(value, other).isTrue();
    return name == "sameas" ? isSameAs(value, other) : leavesRemainder(value, other, 0);
}

} // namespace headscope::jinja
