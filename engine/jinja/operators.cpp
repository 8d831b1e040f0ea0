#include "engine/jinja/operators.h"

#include "engine/jinja/printing.h"
#include "engine/jinja/text.h"

#include <algorithm>
#include <cmath>

namespace headscope::jinja {
namespace {

[[noreturn]] void failOperands(std::string_view action, const Value& left, const Value& right) {
    left.requireDefined();
    right.requireDefined();
    throw InputError("cannot ", action, " ", left.description(), " and ", right.description());
}

/// Holds every integer and every float without rounding.
long double exactly(const Value& value) {
    return value.isWhole() ? static_cast<long double>(value.whole()) : value.number();
}

bool isListOrTuple(const Value& value) {
    return value.is(Kind::List) || value.is(Kind::Tuple);
}

template <typename Operation>
Value calculate(std::string_view action, const Value& left, const Value& right, Operation operation) {
    if (!left.isNumber() || !right.isNumber())
        failOperands(action, left, right);
    if (!left.isWhole() || !right.isWhole())
        return Value::real(operation(left.number(), right.number()));
    const auto result = operation(exactly(left), exactly(right));
    if (result < INT64_MIN || result > INT64_MAX)
        refuse("an integer beyond 64 bits");
    return Value::integer(static_cast<std::int64_t>(result));
}

std::string joined(const std::string& left, const std::string& right) {
    checkTextSize(left.size() + right.size());
    std::string text;
    text.reserve(left.size() + right.size());
    text.append(left).append(right);
    return text;
}

std::string asMarkup(const Value& value) {
    constexpr std::array<std::pair<const char*, const char*>, 5> entities{
        {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"'", "&#39;"}, {"\"", "&#34;"}}};
    auto text = value.text();
    if (!value.is(Kind::Markup))
        for (const auto& [character, entity] : entities)
            text = replaced(text, character, entity);
    return text;
}

Value add(const Value& left, const Value& right) {
    if (left.is(Kind::String) && right.is(Kind::String))
        return Value(joined(left.text(), right.text()));
    if (left.isText() && right.isText())
        return Value(joined(asMarkup(left), asMarkup(right)), Kind::Markup);
    if (!isListOrTuple(left) || left.kind() != right.kind())
        return calculate("add", left, right, std::plus());
    const auto count = left.items().size() + right.items().size();
    const Reservation room(count * sizeof(Value));
    Values items;
    items.reserve(count);
    items.insert(items.end(), left.begin(), left.end());
    items.insert(items.end(), right.begin(), right.end());
    return Value(std::move(items), left.kind());
}

Value subtract(const Value& left, const Value& right) {
    return calculate("subtract", left, right, std::minus());
}

Value multiply(const Value& left, const Value& right) {
    if ((left.isText() || isListOrTuple(left)) && right.isWhole())
        return repeated(left, right.whole());
    if ((right.isText() || isListOrTuple(right)) && left.isWhole())
        return repeated(right, left.whole());
    return calculate("multiply", left, right, std::multiplies());
}

void checkDivision(const Value& left, const Value& right) {
    if (!left.isNumber() || !right.isNumber())
        failOperands("divide", left, right);
    if (right.number() == 0)
        throw InputError("cannot divide by zero");
}

Value divide(const Value& left, const Value& right) {
    checkDivision(left, right);
    if (exactly(left) != left.number() || exactly(right) != right.number())
        refuse("'/' on an integer beyond 53 bits");
    return Value::real(left.number() / right.number());
}

/// Python's remainder has the divisor's sign.
Value modulo(const Value& left, const Value& right) {
    if (left.isText())
        refuse("formatting with '%'");
    checkDivision(left, right);
    return calculate("divide", left, right, [](auto dividend, auto divisor) {
        const auto rest = std::fmod(dividend, divisor);
        return std::copysign(rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest, divisor);
    });
}

Value floorDivide(const Value& left, const Value& right) {
    checkDivision(left, right);
    return calculate("divide", left, right, [](auto dividend, auto divisor) {
        const auto rest = std::fmod(dividend, divisor);
        const auto quotient = (dividend - rest) / divisor - (rest != 0 && (rest < 0) != (divisor < 0));
        const auto below = std::floor(quotient);
        return std::copysign(below + (quotient - below > 0.5), dividend / divisor);
    });
}

Value concatenate(const Value& left, const Value& right) {
    return Value(joined(toText(left).text(), toText(right).text()));
}

bool contains(const Value& whole, const Value& part) {
    if (whole.isText())
        return findText(whole.text(), part.text()) != std::string_view::npos;
    if (whole.is(Kind::Dict))
        return findEntry(whole.entries(), part) != nullptr;
    return std::ranges::any_of(whole.elements(), [&](const Value& item) { return isEqual(item, part); });
}

std::partial_ordering order(const Value& left, const Value& right) {
    spend(1);
    if (left.isNumber() && right.isNumber())
        return exactly(left) <=> exactly(right);
    if (left.isText() && right.isText()) {
        spend(std::min(left.text().size(), right.text().size()) / copiedPerStep);
        return left.text() <=> right.text();
    }
    if (!isListOrTuple(left) || left.kind() != right.kind())
        failOperands("compare", left, right);
    const auto [ours, theirs] = std::ranges::mismatch(left, right, isEqual);
    return ours != left.end() && theirs != right.end() ? order(*ours, *theirs) : left.length() <=> right.length();
}

} // namespace

Operator operatorFor(std::string_view symbol) {
    static const std::map<std::string_view, Operator> operators{
        {"+", add},
        {"-", subtract},
        {"*", multiply},
        {"/", divide},
        {"//", floorDivide},
        {"%", modulo},
        {"~", concatenate},
        {"**", [](const Value&, const Value&) -> Value { refuse("the operator '**'"); }},
        {"==", [](const Value& left, const Value& right) { return Value::boolean(isEqual(left, right)); }},
        {"!=", [](const Value& left, const Value& right) { return Value::boolean(!isEqual(left, right)); }},
        {"<", [](const Value& left, const Value& right) { return Value::boolean(std::is_lt(order(left, right))); }},
        {"<=", [](const Value& left, const Value& right) { return Value::boolean(std::is_lteq(order(left, right))); }},
        {">", [](const Value& left, const Value& right) { return Value::boolean(std::is_gt(order(left, right))); }},
        {">=", [](const Value& left, const Value& right) { return Value::boolean(std::is_gteq(order(left, right))); }},
        {"in", [](const Value& left, const Value& right) { return Value::boolean(contains(right, left)); }},
        {"not in", [](const Value& left, const Value& right) { return Value::boolean(!contains(right, left)); }}};
    return operators.at(symbol);
}

bool isEqual(const Value& left, const Value& right) {
    spend(1);
    if (left.isNumber() && right.isNumber())
        return exactly(left) == exactly(right);
    if (left.isText() && right.isText())
        return left.text().size() == right.text().size() && std::is_eq(order(left, right));
    if (left.kind() != right.kind())
        return false;
    if (left.is(Kind::Undefined) || left.object() == right.object())
        return true;
    if (isListOrTuple(left) || left.is(Kind::Range))
        return std::ranges::equal(left, right, isEqual);
    if (!left.is(Kind::Dict))
        refuse("comparing ", left.description(), " with another");
    return left.length() == right.length() && std::ranges::all_of(left.entries(), [&](const Entry& entry) {
               const auto* other = findEntry(right.entries(), entry.key);
               return other && isEqual(entry.value, *other);
           });
}

bool isLess(const Value& left, const Value& right) {
    return std::is_lt(order(left, right));
}

Value negated(const Value& value) {
    return value.isWhole() ? subtract(Value::integer(0), value) : Value::real(-value.number());
}

Value repeated(const Value& value, std::int64_t times) {
    // Anything longer is refused below, and the products cannot overflow.
    const auto copies = static_cast<std::size_t>(std::clamp<std::int64_t>(times, 0, mostMemory));
    if (value.isText()) {
        const auto size = value.text().size() * copies;
        checkTextSize(size);
        auto text = value.text().substr(0, size);
        text.reserve(size);
        while (text.size() < size)
            text.append(text, 0, size - text.size());
        return Value(std::move(text), value.kind());
    }
    const auto count = value.items().size() * copies;
    const Reservation room(count * sizeof(Value));
    Values items;
    items.reserve(count);
    while (items.size() < count)
        items.insert(items.end(), value.begin(), value.end());
    return Value(std::move(items), value.kind());
}

void requireKey(const Value& key) {
    if (key.kind() > Kind::Markup)
        refuse(key.description(), " as a dict's key");
}

const Value* findEntry(const Entries& entries, const Value& key) {
    requireKey(key);
    const auto found = std::ranges::find_if(entries, [&](const Entry& entry) { return isEqual(entry.key, key); });
    return found == entries.end() ? nullptr : &found->value;
}

void setEntry(Entries& entries, const Value& key, const Value& value) {
    requireKey(key);
    const auto found = std::ranges::find_if(entries, [&](const Entry& entry) { return isEqual(entry.key, key); });
    if (found == entries.end())
        entries.push_back({key, value});
    else
        found->value = value;
}

} // namespace headscope::jinja
