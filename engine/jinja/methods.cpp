#include "engine/jinja/methods.h"

#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/jinja/operators.h"
#include "engine/jinja/text.h"

#include <algorithm>

namespace headscope::jinja {
namespace {

using Method = Value (*)(const Value& owner, const Arguments& arguments);
using Methods = std::map<std::string, Method>;

template <Ends ends>
Value stripMethod(const Value& owner, const Arguments& arguments) {
    const auto [characters] = arguments.bind("");
    return Value(std::string(isGiven(characters) ? stripped(owner.text(), ends, characters->text())
                                                 : stripped(owner.text(), ends)));
}

template <Casing casing>
Value caseMethod(const Value& owner, const Arguments& arguments) {
    arguments.bind();
    return Value(recased(owner.text(), casing));
}

template <Ends end>
Value affixMethod(const Value& owner, const Arguments& arguments) {
    const auto [affix] = arguments.bind("");
    const auto fits = [&](const Value& part) {
        spend(1 + part.text().size() / copiedPerStep);
        return end == Ends::Left ? owner.text().starts_with(part.text()) : owner.text().ends_with(part.text());
    };
    return Value::boolean(arguments.required(affix).is(Kind::Tuple) ? std::ranges::any_of(*affix, fits) : fits(*affix));
}

Value splitAtBlanks(std::string_view text, std::int64_t most) {
    spend(text.size() / decodedPerStep);
    Values parts;
    for (text = stripped(text, Ends::Left); !text.empty(); text = stripped(text, Ends::Left)) {
        auto size = std::ssize(parts) == most ? text.size() : 0;
        for (auto rest = text.substr(size); !rest.empty() && !isBlank(takeCharacter(rest));)
            size = text.size() - rest.size();
        parts.emplace_back(std::string(text.substr(0, size)));
        text.remove_prefix(size);
    }
    return Value(std::move(parts));
}

Value splitMethod(const Value& owner, const Arguments& arguments) {
    const auto [separator, limit] = arguments.bind("sep", "maxsplit");
    const auto most = limit ? limit->whole() : -1;
    std::string_view text = owner.text();
    if (!isGiven(separator))
        return splitAtBlanks(text, most);
    if (separator->text().empty())
        throw InputError("cannot split at an empty string");
    Values parts;
    while (std::ssize(parts) != most) {
        const auto at = findText(text, separator->text());
        if (at == std::string_view::npos)
            break;
        parts.emplace_back(std::string(text.substr(0, at)));
        text.remove_prefix(at + separator->text().size());
    }
    parts.emplace_back(std::string(text));
    return Value(std::move(parts));
}

Value replaceMethod(const Value& owner, const Arguments& arguments) {
    const auto [from, to, most] = arguments.bind("", "", "");
    return Value(replaced(owner.text(), arguments.required(from).text(), arguments.required(to).text(),
                          most ? most->whole() : -1));
}

Value findMethod(const Value& owner, const Arguments& arguments) {
    const auto [part] = arguments.bind("");
    const std::string_view text = owner.text();
    const auto at = findText(text, arguments.required(part).text());
    return Value::integer(at == std::string_view::npos ? -1 : countCharacters(text.substr(0, at)));
}

Value joinMethod(const Value& owner, const Arguments& arguments) {
    const auto [parts] = arguments.bind("");
    TextBuilder text;
    std::string_view separator;
    for (const auto& part : arguments.required(parts).elements()) {
        text << separator << part.plainText();
        separator = owner.text();
    }
    return Value(text.take());
}

Value getMethod(const Value& owner, const Arguments& arguments) {
    const auto [key, fallback] = arguments.bind("", "");
    const auto* found = findEntry(owner.entries(), arguments.required(key));
    return found ? *found : fallback.value_or(Value());
}

Value itemsMethod(const Value& owner, const Arguments& arguments) {
    arguments.bind();
    return Value(pairsOf(owner), Kind::View);
}

template <Value Entry::*part>
Value viewMethod(const Value& owner, const Arguments& arguments) {
    arguments.bind();
    Values parts;
    for (const auto& entry : owner.entries())
        parts.push_back(entry.*part);
    return Value(std::move(parts), Kind::View);
}

/// Python's other names must be known too, since `x.title is defined` holds for any string.
Methods withUnsupported(Methods methods, std::string_view names) {
    for (const auto& name : split(names, ' '))
        methods.emplace(name, nullptr);
    return methods;
}

const Methods& methodsFor(const Value& owner) {
    static const auto ofStrings = withUnsupported(
        {{"capitalize", caseMethod<Casing::Capitalized>},
         {"endswith", affixMethod<Ends::Right>},
         {"find", findMethod},
         {"join", joinMethod},
         {"lower", caseMethod<Casing::Lower>},
         {"lstrip", stripMethod<Ends::Left>},
         {"replace", replaceMethod},
         {"rstrip", stripMethod<Ends::Right>},
         {"split", splitMethod},
         {"startswith", affixMethod<Ends::Left>},
         {"strip", stripMethod<Ends::Both>},
         {"upper", caseMethod<Casing::Upper>}},
        "casefold center count encode expandtabs format format_map index isalnum isalpha isascii isdecimal isdigit "
        "isidentifier islower isnumeric isprintable isspace istitle isupper ljust maketrans partition removeprefix "
        "removesuffix rfind rindex rjust rpartition rsplit splitlines swapcase title translate zfill");
    static const auto ofDicts = withUnsupported({{"get", getMethod},
                                                 {"items", itemsMethod},
                                                 {"keys", viewMethod<&Entry::key>},
                                                 {"values", viewMethod<&Entry::value>}},
                                                "clear copy fromkeys pop popitem setdefault update");
    static const auto ofLists =
        withUnsupported({}, "append clear copy count extend index insert pop remove reverse sort");
    static const auto ofTuples = withUnsupported({}, "count index");
    static const auto ofNumbers = withUnsupported({}, "as_integer_ratio bit_count bit_length conjugate denominator "
                                                      "from_bytes fromhex hex imag is_integer numerator real to_bytes");
    static const Methods none;
    switch (owner.kind()) {
    case Kind::String: return ofStrings;
    case Kind::Dict: return ofDicts;
    case Kind::List: return ofLists;
    case Kind::Tuple: return ofTuples;
    default: return owner.isNumber() ? ofNumbers : none;
    }
}

/// The sandbox makes such methods undefined.
bool changesItsOwner(std::string_view name) {
    constexpr std::array<std::string_view, 11> names{"append", "clear",   "extend",     "insert", "pop",   "popitem",
                                                     "remove", "reverse", "setdefault", "sort",   "update"};
    return std::ranges::binary_search(names, name);
}

} // namespace

std::optional<Value> methodOf(const Value& owner, const std::string& name) {
    const auto& methods = methodsFor(owner);
    const auto found = methods.find(name);
    if (found == methods.end())
        return std::nullopt;
    if (owner.isNumber())
        refuse("the attribute '", name, "' of a number");
    if (changesItsOwner(name))
        return Value::undefined(name);
    const auto bound = [owner, found](const Arguments& arguments) {
        if (!found->second)
            refuse("the method '", found->first, "' of ", owner.description());
        return found->second(owner, arguments);
    };
    return Value(bound, Kind::Method);
}

Values pairsOf(const Value& dict) {
    Values pairs;
    for (const auto& [key, value] : dict.entries())
        pairs.emplace_back(Values{key, value}, Kind::Tuple);
    return pairs;
}

} // namespace headscope::jinja
