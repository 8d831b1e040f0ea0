#include "engine/jinja/text.h"

#include "engine/core/utf8.h"
#include "engine/jinja/budget.h"

#include <algorithm>
#include <cstring>

namespace headscope::jinja {
namespace {

/// `ranges` holds the first and the last character of each.
bool liesIn(char32_t character, std::u32string_view ranges) {
    for (std::size_t at = 0; at < ranges.size() && ranges[at] <= character; at += 2)
        if (character <= ranges[at + 1])
            return true;
    return false;
}

/// The C library's tables, whatever the user's locale. ASCII does without them.
const std::ctype<wchar_t>& tablesFor(char32_t character) {
    static const auto& ascii = std::use_facet<std::ctype<wchar_t>>(std::locale::classic());
    if (character < 0x80)
        return ascii;
    static const auto locale = [] {
        try {
            return std::locale("C.UTF-8");
        } catch (const std::runtime_error&) {
            throw InputError("the template needs the locale C.UTF-8. Install it");
        }
    }();
    static const auto& unicode = std::use_facet<std::ctype<wchar_t>>(locale);
    return unicode;
}

/// Whether the answer depends on the neighbours, has several letters, or is a title case of its own.
bool hasIrregularCase(char32_t character, Casing casing) {
    if (casing == Casing::Lower)
        return character == U'İ' || character == U'Σ';
    if (casing == Casing::Capitalized && liesIn(character, U"\u00DF\u00DF\u01C4\u01CC\u01F1\u01F3\u10D0\u10FF"))
        return true;
    return liesIn(character, U"\u0149\u0149\u01F0\u01F0\u0390\u0390\u03B0\u03B0\u0587\u0587\u1E96\u1E9A\u1F50\u1FFC"
                             U"\uFB00\uFB17");
}

} // namespace

bool isBlank(char32_t character) {
    return liesIn(character, U"\t\r\x1C\x20\x85\x85\u00A0\u00A0\u1680\u1680\u2000\u200A\u2028\u2029\u202F\u202F"
                             U"\u205F\u205F\u3000\u3000");
}

bool isPrintable(char32_t character) {
    // Python, unlike C, leaves out characters for formatting and for private use.
    constexpr std::u32string_view invisible =
        U"\xAD\xAD\x600\x605\x61C\x61C\x6DD\x6DD\x70F\x70F\x890\x891\x8E2\x8E2\x180E\x180E\x200B\x200F\x202A\x202E"
        U"\x2060\x206F\xE000\xF8FF\xFEFF\xFEFF\xFFF9\xFFFB\x110BD\x110BD\x110CD\x110CD\x13430\x1343F\x1BCA0\x1BCA3"
        U"\x1D173\x1D17A\xE0001\xE007F\xF0000\x10FFFF";
    if (character < 0x80)
        return character >= ' ' && character <= '~';
    return !isBlank(character) && !liesIn(character, invisible) &&
           tablesFor(character).is(std::ctype_base::print, static_cast<wchar_t>(character));
}

std::int64_t countCharacters(std::string_view text) {
    spend(text.size() / scannedPerStep);
    return std::ssize(text) - std::ranges::count_if(text, continuesCharacter);
}

std::string_view skipCharacters(std::string_view text, std::int64_t count) {
    std::size_t at = 0;
    while (at < text.size() && (continuesCharacter(text[at]) || count-- > 0))
        ++at;
    spend(at / scannedPerStep);
    return text.substr(at);
}

std::size_t findText(std::string_view text, std::string_view part) {
    const auto* found = static_cast<const char*>(::memmem(text.data(), text.size(), part.data(), part.size()));
    const auto passed = found ? static_cast<std::size_t>(found - text.data()) : text.size();
    spend(1 + passed / scannedPerStep + part.size() / decodedPerStep);
    return found ? passed : std::string_view::npos;
}

std::string_view stripped(std::string_view text, Ends ends, std::optional<std::string_view> characters) {
    const auto goes = [&](std::string_view character) {
        spend(1);
        return characters ? findText(*characters, character) != std::string_view::npos
                          : isBlank(takeCharacter(character));
    };
    while (ends != Ends::Right && !text.empty()) {
        const auto rest = skipCharacters(text, 1);
        if (!goes(text.substr(0, text.size() - rest.size())))
            break;
        text = rest;
    }
    while (ends != Ends::Left && !text.empty()) {
        const auto rest = leadingBytes(text, text.size() - 1);
        if (!goes(text.substr(rest.size())))
            break;
        text = rest;
    }
    return text;
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to, std::int64_t most) {
    TextBuilder result;
    for (std::int64_t count = 0; count != most; ++count) {
        auto at = findText(text, from);
        // The empty string is found before each character, and once at the end.
        if (from.empty() && count > 0)
            at = text.empty() ? std::string_view::npos : text.size() - skipCharacters(text, 1).size();
        if (at == std::string_view::npos)
            break;
        result << text.substr(0, at) << to;
        text.remove_prefix(at + from.size());
    }
    return (result << text).take();
}

std::string recased(std::string_view text, Casing casing) {
    spend(text.size() / decodedPerStep * 2);
    std::string result;
    while (!text.empty()) {
        const auto character = takeCharacter(text);
        if (hasIrregularCase(character, casing))
            refuse("changing the case of '", encodeUtf8({&character, 1}), "'");
        const auto& tables = tablesFor(character);
        const auto wide = static_cast<wchar_t>(character);
        const auto changed =
            static_cast<char32_t>(casing == Casing::Lower ? tables.tolower(wide) : tables.toupper(wide));
        result += character == U'ß' && casing == Casing::Upper ? "SS" : encodeUtf8({&changed, 1});
        if (casing == Casing::Capitalized)
            casing = Casing::Lower;
    }
    return result;
}

} // namespace headscope::jinja
