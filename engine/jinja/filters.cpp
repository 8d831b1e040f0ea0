#include "engine/jinja/filters.h"

#include "engine/core/strings.h"
#include "engine/jinja/access.h"
#include "engine/jinja/methods.h"
#include "engine/jinja/operators.h"
#include "engine/jinja/predicates.h"
#include "engine/jinja/printing.h"
#include "engine/jinja/text.h"

#include <algorithm>
#include <cmath>

namespace headscope::jinja {
namespace {

using Filter = Value (*)(const Value& value, const Arguments& arguments);

Value integerOf(const Value& value) {
    value.requireDefined();
    if (value.isWhole())
        return Value::integer(value.whole());
    if (value.is(Kind::Real) && std::abs(value.number()) < 0x1p63)
        return Value::integer(static_cast<std::int64_t>(value.number()));
    if (value.isText() && value.text().size() <= longestName)
        if (const auto number = parseInteger(stripped(value.text(), Ends::Both, " \t\n")))
            return Value::integer(*number);
    refuse("the filter 'int' on ", value.isText() ? concat("'", excerpt(value.text()), "'") : value.description());
}

/// What a path such as "function.name" or "calls.0" leads to. The fallback stands in at each step.
Value follow(Value value, const Argument& path, const Argument& fallback = {}) {
    const auto step = [&](const Value& key) {
        value = itemOf(value, key);
        if (value.is(Kind::Undefined) && isGiven(fallback))
            value = *fallback;
    };
    if (isGiven(path) && !path->isText()) {
        step(*path);
    } else if (isGiven(path)) {
        if (path->text().size() > longestName)
            refuse("an attribute of more than ", longestName, " bytes");
        for (const auto& part : split(path->text(), '.')) {
            const bool isIndex = !part.empty() && part.find_first_not_of("0123456789") == std::string::npos;
            step(isIndex ? integerOf(Value(part)) : Value(part));
        }
    }
    return value;
}

/// For the filter or the test that the argument at `position` names, and which gets all that follow.
Arguments passedOn(const Arguments& arguments, std::size_t position) {
    return {arguments.positional[position].text(),
            {arguments.positional.begin() + static_cast<std::ptrdiff_t>(position) + 1, arguments.positional.end()},
            arguments.named};
}

Value comparable(const Value& key, const Argument& mindsCase) {
    return key.isText() && !isOn(mindsCase) ? Value(recased(key.text(), Casing::Lower)) : key;
}

template <typename KeyOf>
Value sortedBy(const Value& items, const Argument& reverses, const Argument& mindsCase, KeyOf keyOf) {
    const bool isDescending = reverses && reverses->whole() != 0;
    const Reservation room(2 * items.items().size() * sizeof(Entry));
    Entries keyed;
    for (const auto& item : items)
        keyed.push_back({comparable(keyOf(item), mindsCase), item});
    std::ranges::stable_sort(keyed, [&](const Entry& left, const Entry& right) {
        return !isEqual(left.key, right.key) && isLess(left.key, right.key) != isDescending;
    });
    Values sorted;
    for (const auto& entry : keyed)
        sorted.push_back(entry.value);
    return Value(std::move(sorted));
}

template <Value (*convert)(const Value&)>
Value withoutArguments(const Value& value, const Arguments& arguments) {
    arguments.bind();
    return convert(value);
}

Value absoluteOf(const Value& value) {
    return value.isWhole() ? (value.whole() < 0 ? negated(value) : Value::integer(value.whole()))
                           : Value::real(std::abs(value.number()));
}

Value realOf(const Value& value) {
    value.requireDefined();
    if (!value.isNumber())
        refuse("the filter 'float' on ", value.description());
    return Value::real(value.number());
}

Value lengthOf(const Value& value) {
    return Value::integer(value.length());
}

Value listOf(const Value& value) {
    return Value(value.elements().items());
}

Value markupOf(const Value& value) {
    return Value(toText(value).text(), Kind::Markup);
}

Value pairsOrNothing(const Value& value) {
    return Value(value.is(Kind::Undefined) ? Values() : pairsOf(value), Kind::Generator);
}

Value firstOf(const Value& value) {
    return itemOf(value.is(Kind::String) || value.is(Kind::List) ? value : listOf(value), Value::integer(0));
}

Value lastOf(const Value& value) {
    if (value.is(Kind::Generator))
        value.failAsNot("a list");
    return itemOf(value.isIndexed() ? value : listOf(value), Value::integer(-1));
}

Value reverseOf(const Value& value) {
    if (value.isText())
        return sliceOf(value, {}, {}, Value::integer(-1));
    auto items = value.elements().items();
    std::ranges::reverse(items);
    return Value(std::move(items), value.is(Kind::Generator) ? Kind::List : Kind::Generator);
}

template <Casing casing>
Value inCase(const Value& value) {
    const auto text = toText(value);
    return Value(recased(text.text(), casing), text.kind());
}

Value defaultFilter(const Value& value, const Arguments& arguments) {
    const auto [fallback, replacesFalse] = arguments.bind("default_value", "boolean");
    if (value.is(Kind::Undefined) || (isOn(replacesFalse) && !value.isTrue()))
        return fallback ? *fallback : Value(std::string());
    return value;
}

Value trimFilter(const Value& value, const Arguments& arguments) {
    const auto [characters] = arguments.bind("chars");
    const auto text = toText(value);
    if (isGiven(characters))
        return Value(std::string(stripped(text.plainText(), Ends::Both, characters->text())));
    return Value(std::string(stripped(text.text(), Ends::Both)), text.kind());
}

Value replaceFilter(const Value& value, const Arguments& arguments) {
    const auto [from, to, most] = arguments.bind("old", "new", "count");
    return Value(replaced(toText(value).text(), toText(arguments.required(from)).text(),
                          toText(arguments.required(to)).text(), isGiven(most) ? most->whole() : -1));
}

Value joinFilter(const Value& value, const Arguments& arguments) {
    const auto [between, path] = arguments.bind("d", "attribute");
    const auto glue = between ? toText(*between) : Value(std::string());
    TextBuilder text;
    std::string_view separator;
    for (const auto& item : value.elements()) {
        text << separator << toText(follow(item, path)).text();
        separator = glue.text();
    }
    return Value(text.take());
}

Value jsonFilter(const Value& value, const Arguments& arguments) {
    const auto [isAscii, indent, separators, sortsKeys] =
        arguments.bind("ensure_ascii", "indent", "separators", "sort_keys");
    JsonStyle style{.isAscii = isOn(isAscii), .sortsKeys = isOn(sortsKeys)};
    if (isGiven(indent)) {
        style.indent = (indent->isText() ? *indent : repeated(Value(std::string(" ")), indent->whole())).plainText();
        style.afterItem = ",";
    }
    if (isGiven(separators)) {
        const auto pair = separators->elements();
        if (pair.items().size() != 2)
            throw InputError("'tojson' takes two separators");
        style.afterItem = pair.items()[0].plainText();
        style.afterKey = pair.items()[1].plainText();
    }
    spend((style.indent.value_or("").size() + style.afterItem.size() + style.afterKey.size()) / scannedPerStep);
    return Value(toJson(value, style));
}

Value sortFilter(const Value& value, const Arguments& arguments) {
    const auto [reverses, mindsCase, attribute] = arguments.bind("reverse", "case_sensitive", "attribute");
    if (attribute && attribute->isText() && findText(attribute->text(), ",") != std::string_view::npos)
        refuse("sorting by several attributes");
    return sortedBy(value.elements(), reverses, mindsCase,
                    [&path = attribute](const Value& item) { return follow(item, path); });
}

Value dictSortFilter(const Value& value, const Arguments& arguments) {
    const auto [mindsCase, by, reverses] = arguments.bind("case_sensitive", "by", "reverse");
    if (by && by->text() != "key" && by->text() != "value")
        throw InputError("'dictsort' sorts by 'key' or by 'value'");
    const std::size_t column = by && by->text() == "value";
    return sortedBy(Value(pairsOf(value)), reverses, mindsCase,
                    [&](const Value& pair) { return pair.items()[column]; });
}

Value uniqueFilter(const Value& value, const Arguments& arguments) {
    const auto [mindsCase, path] = arguments.bind("case_sensitive", "attribute");
    Entries seen;
    Values kept;
    for (const auto& item : value.elements()) {
        setEntry(seen, comparable(follow(item, path), mindsCase), {});
        if (seen.size() > kept.size())
            kept.push_back(item);
    }
    return Value(std::move(kept), Kind::Generator);
}

Value mapFilter(const Value& value, const Arguments& arguments) {
    Values results;
    if (value.isTrue() && arguments.positional.empty()) {
        const auto [path, fallback] = arguments.bind("attribute", "default");
        arguments.required(path);
        for (const auto& item : value.elements())
            results.push_back(follow(item, path, fallback));
    } else if (value.isTrue()) {
        const auto inner = passedOn(arguments, 0);
        // Its arguments could otherwise recurse without a bound.
        if (inner.callee == "map")
            refuse("mapping the filter 'map'");
        for (const auto& item : value.elements())
            results.push_back(applyFilter(item, inner));
    }
    return Value(std::move(results), Kind::Generator);
}

template <bool keepsPassing, bool testsAttribute>
Value selectFilter(const Value& value, const Arguments& arguments) {
    Values kept;
    if (!value.isTrue())
        return Value(kept, Kind::Generator);
    const auto path = testsAttribute && !arguments.positional.empty() ? Argument(arguments.positional[0]) : Argument();
    if (testsAttribute)
        arguments.required(path);
    const std::size_t position = testsAttribute;
    const auto test =
        arguments.positional.size() > position ? std::optional(passedOn(arguments, position)) : std::nullopt;
    for (const auto& item : value.elements()) {
        spend(1);
        const auto tested = follow(item, path);
        if ((test ? passesTest(tested, *test) : tested.isTrue()) == keepsPassing)
            kept.push_back(item);
    }
    return Value(std::move(kept), Kind::Generator);
}

} // namespace

Value applyFilter(const Value& value, const Arguments& arguments) {
    static const std::map<std::string_view, Filter> filters{
        {"abs", withoutArguments<absoluteOf>},
        {"capitalize", withoutArguments<inCase<Casing::Capitalized>>},
        {"count", withoutArguments<lengthOf>},
        {"d", defaultFilter},
        {"default", defaultFilter},
        {"dictsort", dictSortFilter},
        {"first", withoutArguments<firstOf>},
        {"float", withoutArguments<realOf>},
        {"int", withoutArguments<integerOf>},
        {"items", withoutArguments<pairsOrNothing>},
        {"join", joinFilter},
        {"last", withoutArguments<lastOf>},
        {"length", withoutArguments<lengthOf>},
        {"list", withoutArguments<listOf>},
        {"lower", withoutArguments<inCase<Casing::Lower>>},
        {"map", mapFilter},
        {"reject", selectFilter<false, false>},
        {"rejectattr", selectFilter<false, true>},
        {"replace", replaceFilter},
        {"reverse", withoutArguments<reverseOf>},
        {"safe", withoutArguments<markupOf>},
        {"select", selectFilter<true, false>},
        {"selectattr", selectFilter<true, true>},
        {"sort", sortFilter},
        {"string", withoutArguments<toText>},
        {"tojson", jsonFilter},
        {"trim", trimFilter},
        {"unique", uniqueFilter},
        {"upper", withoutArguments<inCase<Casing::Upper>>}};
    spend(2 + arguments.positional.size() + arguments.named.size());
    const auto filter = filters.find(arguments.callee);
    if (filter == filters.end())
        refuse("the filter '", excerpt(arguments.callee), "'");
    return filter->second(value, arguments);
}

} // namespace headscope::jinja
