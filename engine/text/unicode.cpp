#include "engine/text/unicode.h"

#include <algorithm>
#include <utf8proc.h>

namespace headscope {
namespace {

utf8proc_category_t category(char32_t point) {
    return utf8proc_category(static_cast<utf8proc_int32_t>(point));
}

} // namespace

bool isWhiteSpace(char32_t point) {
    const auto kind = category(point);
    return (point >= U'\t' && point <= U'\r') || point == 0x85 || kind == UTF8PROC_CATEGORY_ZS ||
           kind == UTF8PROC_CATEGORY_ZL || kind == UTF8PROC_CATEGORY_ZP;
}

bool isPythonSpace(char32_t point) {
    return isWhiteSpace(point) || (point >= 0x1C && point <= 0x1F);
}

bool isAsciiPunctuation(char32_t point) {
    return std::u32string_view(UR"(!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)").find(point) != std::u32string_view::npos;
}

bool isPunctuation(char32_t point) {
    const auto kind = category(point);
    return isAsciiPunctuation(point) || (kind >= UTF8PROC_CATEGORY_PC && kind <= UTF8PROC_CATEGORY_PO);
}

bool isInvisible(char32_t point) {
    const auto kind = category(point);
    return kind == UTF8PROC_CATEGORY_CC || kind == UTF8PROC_CATEGORY_CF || kind == UTF8PROC_CATEGORY_CO;
}

std::u32string lowerCase(std::u32string_view text) {
    std::u32string lower;
    for (const char32_t point : text) {
        // The one letter whose lower case is two code points.
        if (point == U'\u0130')
            lower += U"i\u0307";
        else
            lower += static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(point)));
    }
    return lower;
}

std::vector<std::u32string> splitWords(std::u32string_view text, CharacterTest isSeparator) {
    std::vector<std::u32string> words;
    while (!(text = withoutLeading(text, isSeparator)).empty()) {
        words.emplace_back(text.begin(), std::ranges::find_if(text, isSeparator));
        text.remove_prefix(words.back().size());
    }
    return words;
}

std::u32string_view withoutLeading(std::u32string_view text, CharacterTest test) {
    while (!text.empty() && test(text.front()))
        text.remove_prefix(1);
    return text;
}

std::u32string_view withoutTrailing(std::u32string_view text, CharacterTest test) {
    while (!text.empty() && test(text.back()))
        text.remove_suffix(1);
    return text;
}

} // namespace headscope
