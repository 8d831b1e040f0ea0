#include "engine/text/pattern.h"

#include "engine/core/errors.h"
#include "engine/text/bytes.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <array>
#include <pcre2.h>

namespace headscope {
namespace {

[[noreturn]] void rejectSyntax(const Config& origin, std::string_view syntax) {
    origin.reject(concat("uses ", syntax, ", which is not supported in a regular expression"));
}

/// `escape` runs from the backslash to the end of what it introduces.
std::string translateEscape(std::string_view escape, bool isInClass, const Config& origin) {
    constexpr std::string_view word = R"(\p{Alphabetic}\p{M}\p{Nd}\p{Pc})";
    // Outside brackets, Oniguruma also takes Latin-1's superscripts and fractions for letters.
    constexpr std::string_view numerals = R"(\xB2\xB3\xB9\xBC-\xBE)";
    // PCRE2's own \s also takes U+180E, and its \w leaves out marks.
    if (escape == R"(\s)")
        return R"(\p{White_Space})";
    if (escape == R"(\S)")
        return R"(\P{White_Space})";
    if (escape == R"(\w)")
        return isInClass ? std::string(word) : concat('[', word, numerals, ']');
    if (escape == R"(\W)" && !isInClass)
        return concat("[^", word, numerals, ']');
    if (escape == R"(\v)")
        return R"(\x0B)";
    if (escape.size() == 2 && std::string_view("WbBhHKQ").find(escape[1]) != std::string_view::npos)
        rejectSyntax(origin, escape);
    // Longer names than those of general categories are scripts, to which PCRE2 would add their extensions.
    if ((escape.starts_with(R"(\p{)") || escape.starts_with(R"(\P{)")) && escape.size() > 6)
        return concat(escape.substr(0, 3), "sc:", escape.substr(3));
    return std::string(escape);
}

/// Rewrites what PCRE2 would understand differently, or refuses it.
std::string translate(std::string_view expression, const Config& origin) {
    std::string result;
    bool isInClass = false;
    while (!expression.empty()) {
        std::size_t length = 1;
        if (expression.front() == '\\' && expression.size() > 1) {
            const bool hasName = expression.find_first_of("pPx") == 1 && expression.substr(2).starts_with('{');
            length = hasName ? std::min(expression.find('}'), expression.size() - 1) + 1 : 2;
            result += translateEscape(expression.substr(0, length), isInClass, origin);
        } else {
            for (const auto* syntax : isInClass ? std::vector{"[", "&&"} : std::vector{"(?m", "{,", "}+"})
                if (expression.starts_with(syntax))
                    rejectSyntax(origin, concat(syntax, isInClass ? " within brackets" : ""));
            isInClass = expression.front() == '[' || (isInClass && expression.front() != ']');
            result += expression.front();
        }
        expression.remove_prefix(length);
    }
    return result;
}

std::string errorText(int code) {
    std::array<PCRE2_UCHAR, 256> text{};
    pcre2_get_error_message(code, text.data(), text.size());
    return reinterpret_cast<const char*>(text.data());
}

class Regex {
public:
    Regex(std::string_view expression, const Config& origin) {
        const auto translated = translate(expression, origin);
        int error = 0;
        PCRE2_SIZE offset = 0;
        m_code.reset(pcre2_compile(reinterpret_cast<PCRE2_SPTR>(translated.data()), translated.size(),
                                   PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NEVER_BACKSLASH_C, &error, &offset,
                                   nullptr),
                     pcre2_code_free);
        if (!m_code)
            origin.reject(concat("is not a regular expression that Headscope reads: ", errorText(error)));
        std::uint32_t matchesNothing = 0;
        pcre2_pattern_info(m_code.get(), PCRE2_INFO_MATCHEMPTY, &matchesNothing);
        if (matchesNothing != 0)
            origin.reject("can match an empty text, which is not supported");
        // Where this fails, the interpreter serves.
        pcre2_jit_compile(m_code.get(), PCRE2_JIT_COMPLETE);
    }

    std::vector<Match> operator()(std::string_view text) const {
        constexpr std::size_t stepsForAnyText = 100'000, stepsPerByte = 32, heapKilobytes = 256 << 10;
        const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> data(
            pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
        const std::unique_ptr<pcre2_match_context, decltype(&pcre2_match_context_free)> limits(
            pcre2_match_context_create(nullptr), pcre2_match_context_free);
        if (!data || !limits)
            throw std::bad_alloc();
        pcre2_set_match_limit(limits.get(),
                              std::min<std::size_t>(stepsForAnyText + stepsPerByte * text.size(), UINT32_MAX));
        pcre2_set_heap_limit(limits.get(), heapKilobytes);
        const auto search = [&](std::size_t from, std::uint32_t options) {
            return pcre2_match(m_code.get(), reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(), from,
                               options | PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY, data.get(), limits.get());
        };

        std::vector<Match> matches;
        for (std::size_t from = 0; from < text.size();) {
            int status = search(from, 0);
            if (status == PCRE2_ERROR_JIT_STACKLIMIT)
                status = search(from, PCRE2_NO_JIT);
            if (status == PCRE2_ERROR_NOMATCH)
                break;
            if (status < 0)
                throw InputError("A regular expression in tokenizer.json takes too long on this text (",
                                 errorText(status), "). Copy or download the file again.");
            const auto* found = pcre2_get_ovector_pointer(data.get());
            matches.push_back({found[0], found[1]});
            from = found[1];
        }
        return matches;
    }

private:
    std::shared_ptr<pcre2_code> m_code;
};

} // namespace

Pattern readPattern(const Config& pattern) {
    if (const auto expression = pattern["Regex"])
        return regexPattern(expression.text(), expression);
    const auto literal = pattern["String"];
    if (literal.text().empty())
        literal.reject("should not be empty");
    return literalPattern(literal.text());
}

Pattern regexPattern(std::string_view expression, const Config& origin) {
    return Regex(expression, origin);
}

Pattern literalPattern(std::string literal) {
    return [literal = std::move(literal)](std::string_view text) {
        std::vector<Match> matches;
        for (auto at = text.find(literal); at != std::string_view::npos; at = text.find(literal, matches.back().end))
            matches.push_back({at, at + literal.size()});
        return matches;
    };
}

Pattern characterPattern(CharacterTest test) {
    return [test](std::string_view text) {
        std::vector<Match> matches;
        for (std::size_t at = 0; at < text.size();) {
            const auto character = characterAt(text, at);
            if (test(codePointOf(character)))
                matches.push_back({at, at + character.size()});
            at += character.size();
        }
        return matches;
    };
}

std::string replaceMatches(std::string_view text, const Pattern& pattern, std::string_view replacement) {
    std::string result;
    std::size_t copied = 0;
    for (const auto& [start, end] : pattern(text)) {
        result.append(text.substr(copied, start - copied)).append(replacement);
        copied = end;
    }
    return result.append(text.substr(copied));
}

} // namespace headscope
