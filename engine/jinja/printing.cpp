#include "engine/jinja/printing.h"

#include "engine/core/utf8.h"
#include "engine/jinja/operators.h"
#include "engine/jinja/text.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace headscope::jinja {
namespace {

std::string spellReal(double number) {
    const bool isFixed = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e16);
    const auto format = isFixed ? std::chars_format::fixed : std::chars_format::scientific;
    std::array<char, 32> digits{};
    const std::string text(digits.data(), std::to_chars(digits.begin(), digits.end(), number, format).ptr);
    return isFixed && text.find('.') == std::string::npos ? text + ".0" : text;
}

std::string hexEscape(char letter, char32_t code, int digits) {
    std::string escape{'\\', letter};
    while (digits-- > 0)
        escape += "0123456789abcdef"[(code >> (4 * digits)) & 0xF];
    return escape;
}

/// `escapeOf` gives an empty string for a character that stands for itself.
template <typename Escape>
void writeQuoted(TextBuilder& out, std::string_view text, char quote, Escape escapeOf) {
    spend(text.size() / decodedPerStep);
    out << std::string_view(&quote, 1);
    for (auto rest = text; !rest.empty();) {
        const auto passed = text.size() - rest.size();
        const auto character = takeCharacter(rest);
        const auto escape = character == '\n'                           ? "\\n"
                            : character == '\r'                         ? "\\r"
                            : character == '\t'                         ? "\\t"
                            : character == '\\'                         ? "\\\\"
                            : character == static_cast<char32_t>(quote) ? std::string{'\\', quote}
                                                                        : escapeOf(character);
        if (!escape.empty()) {
            out << text.substr(0, passed) << escape;
            text = rest;
        }
    }
    out << text << std::string_view(&quote, 1);
}

std::string pythonEscape(char32_t character) {
    if (isPrintable(character))
        return {};
    if (character > 0xFFFF)
        return hexEscape('U', character, 8);
    return character > 0xFF ? hexEscape('u', character, 4) : hexEscape('x', character, 2);
}

std::string jsonEscape(char32_t character, bool isAscii) {
    if (character == '\b' || character == '\f')
        return character == '\b' ? "\\b" : "\\f";
    if (character >= ' ' && (character <= '~' || !isAscii))
        return {};
    if (character <= 0xFFFF)
        return hexEscape('u', character, 4);
    return hexEscape('u', 0xD800 + ((character - 0x10000) >> 10), 4) + hexEscape('u', 0xDC00 + (character & 0x3FF), 4);
}

/// Python's repr().
void writePython(TextBuilder& out, const Value& value) {
    switch (value.kind()) {
    case Kind::Undefined: out << "Undefined"; break;
    case Kind::None: out << "None"; break;
    case Kind::Boolean: out << (value.isTrue() ? "True" : "False"); break;
    case Kind::Integer: out << std::to_string(value.whole()); break;
    case Kind::Real: out << spellReal(value.number()); break;
    case Kind::String: {
        const auto has = [&](char quote) { return value.text().find(quote) != std::string::npos; };
        writeQuoted(out, value.text(), has('\'') && !has('"') ? '"' : '\'', pythonEscape);
        break;
    }
    case Kind::List:
    case Kind::Tuple:
        out << (value.is(Kind::List) ? "[" : "(");
        for (const auto& item : value)
            writePython(out << (&item == value.items().data() ? "" : ", "), item);
        out << (value.is(Kind::List) ? "]" : value.length() == 1 ? ",)" : ")");
        break;
    case Kind::Dict:
        out << "{";
        for (const auto& entry : value.entries()) {
            writePython(out << (&entry == value.entries().data() ? "" : ", "), entry.key);
            writePython(out << ": ", entry.value);
        }
        out << "}";
        break;
    default: refuse("printing ", value.description(), value.is(Kind::Markup) ? " inside a list or a dict" : "");
    }
}

void writeJson(TextBuilder& out, const Value& value, const JsonStyle& style, int level) {
    const auto breakLine = [&](int depth) {
        for (int step = 0; style.indent && step <= depth; ++step)
            out << (step == 0 ? std::string_view("\n") : *style.indent);
    };
    const auto writeAll = [&](const char* opening, const auto& parts, const char* closing, auto writePart) {
        out << opening;
        for (const auto& part : parts) {
            if (&part != parts.data())
                out << style.afterItem;
            breakLine(level + 1);
            writePart(part);
        }
        if (!parts.empty())
            breakLine(level);
        out << closing;
    };
    if (value.isText()) {
        writeQuoted(out, value.text(), '"', [&](char32_t character) { return jsonEscape(character, style.isAscii); });
    } else if (value.is(Kind::None) || value.is(Kind::Boolean)) {
        out << (value.is(Kind::None) ? "null" : value.isTrue() ? "true" : "false");
    } else if (value.isNumber()) {
        writePython(out, value);
    } else if (value.is(Kind::List) || value.is(Kind::Tuple)) {
        writeAll("[", value.items(), "]", [&](const Value& item) { writeJson(out, item, style, level + 1); });
    } else if (value.is(Kind::Dict)) {
        auto entries = value.entries();
        if (style.sortsKeys)
            std::ranges::stable_sort(entries, isLess, &Entry::key);
        writeAll("{", entries, "}", [&](const Entry& entry) {
            writeJson(out, entry.key.isText() ? entry.key : Value(toJson(entry.key, style)), style, level + 1);
            writeJson(out << style.afterKey, entry.value, style, level + 1);
        });
    } else {
        value.failAsNot("a value that JSON can hold");
    }
}

} // namespace

Value toText(const Value& value) {
    if (value.isText())
        return value;
    TextBuilder out;
    if (!value.is(Kind::Undefined))
        writePython(out, value);
    return Value(out.take());
}

std::string toJson(const Value& value, const JsonStyle& style) {
    TextBuilder out;
    writeJson(out, value, style, 0);
    return out.take();
}

} // namespace headscope::jinja
