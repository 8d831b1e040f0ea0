#include "engine/jinja/access.h"

#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/jinja/methods.h"
#include "engine/jinja/operators.h"
#include "engine/jinja/printing.h"
#include "engine/jinja/text.h"

#include <algorithm>

namespace headscope::jinja {
namespace {

/// What Python's getattr() would find.
std::optional<Value> memberOf(const Value& owner, const std::string& name) {
    const bool hasUnknownMembers = (owner.kind() >= Kind::Range && owner.kind() <= Kind::Generator) ||
                                   owner.is(Kind::Markup) || owner.is(Kind::Function);
    if (name.starts_with("__") || hasUnknownMembers)
        refuse("the attribute '", excerpt(name), "' of ", owner.description());
    if (owner.is(Kind::Namespace) || owner.is(Kind::Loop))
        return owner.object()->attribute(name);
    return methodOf(owner, name);
}

Value characters(const Value& owner, std::int64_t first, std::int64_t count) {
    const auto tail = skipCharacters(owner.text(), first);
    return Value(std::string(tail.substr(0, tail.size() - skipCharacters(tail, count).size())), owner.kind());
}

template <typename Items>
Items stepThrough(const Items& items, std::int64_t first, std::int64_t count, std::int64_t stride) {
    Items taken;
    taken.reserve(count);
    for (std::int64_t index = 0; index < count; ++index)
        taken.push_back(items[first + index * stride]);
    return taken;
}

} // namespace

Value attributeOf(const Value& owner, const Value& name) {
    owner.requireDefined();
    if (auto member = memberOf(owner, name.text()))
        return *std::move(member);
    const auto* entry = owner.is(Kind::Dict) ? findEntry(owner.entries(), name) : nullptr;
    return entry ? *entry : Value::undefined(name.text());
}

Value itemOf(const Value& owner, const Value& key) {
    owner.requireDefined();
    if (const auto* entry = owner.is(Kind::Dict) ? findEntry(owner.entries(), key) : nullptr)
        return *entry;
    if (owner.isIndexed() && key.isWhole()) {
        const auto length = owner.length();
        const auto index = key.whole() < 0 ? key.whole() + length : key.whole();
        if (index >= 0 && index < length)
            return owner.isText() ? characters(owner, index, 1) : owner.items()[index];
    }
    if (!key.isText())
        return Value::undefined(key.isNumber() ? "[" + toText(key).text() + "]" : "[...]");
    if (auto member = memberOf(owner, key.text()))
        return *std::move(member);
    return Value::undefined(key.text());
}

Value sliceOf(const Value& owner, const Value& start, const Value& stop, const Value& step) {
    if (!owner.isIndexed())
        owner.failAsNot("a list or a string");
    const auto length = owner.length();
    const auto stride = step.is(Kind::None) ? 1 : std::clamp(step.whole(), -length - 1, length + 1);
    if (stride == 0)
        throw InputError("a slice's step cannot be zero");
    const std::int64_t lowest = stride > 0 ? 0 : -1;
    const auto position = [&](const Value& bound, bool defaultsToLowest) {
        if (bound.is(Kind::None))
            return defaultsToLowest ? lowest : lowest + length;
        return std::clamp(bound.whole() + (bound.whole() < 0 ? length : 0), lowest, lowest + length);
    };
    const auto first = position(start, stride > 0);
    const auto distance = position(stop, stride < 0) - first;
    const auto count = std::max<std::int64_t>((distance + stride + (stride > 0 ? -1 : 1)) / stride, 0);
    if (!owner.isText())
        return Value(stepThrough(owner.items(), first, count, stride), owner.kind());
    if (stride == 1)
        return characters(owner, first, count);
    spend(owner.text().size() / decodedPerStep * 2);
    const Reservation room(2 * length * sizeof(char32_t));
    return Value(encodeUtf8(stepThrough(decodeUtf8(owner.text()), first, count, stride)), owner.kind());
}

} // namespace headscope::jinja
