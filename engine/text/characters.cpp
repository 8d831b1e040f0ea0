#include "engine/text/characters.h"

#include "engine/text/coderanges.h"
#include "engine/text/unicode.h"

#include <algorithm>
#include <array>
#include <utf8proc.h>

namespace headscope {
namespace {

bool hasCategory(char32_t point, utf8proc_category_t first, utf8proc_category_t last) {
    const auto category = utf8proc_category(static_cast<utf8proc_int32_t>(point));
    return category >= first && category <= last;
}

/// The library's tables for BERT date from Unicode 8. These ranges hold all the punctuation, non-spacing marks and
/// format characters that came later, up to Unicode 15, and none of the earlier ones.
bool isTooNew(char32_t point) {
    static constexpr auto ranges = std::to_array<CodeRange>(
        {{0x061D, 0x061D},   {0x07FD, 0x07FD},   {0x0890, 0x08E2},   {0x09FD, 0x09FE},   {0x0A76, 0x0A76},
         {0x0AFA, 0x0AFF},   {0x0B55, 0x0B55},   {0x0C04, 0x0C3C},   {0x0C77, 0x0C77},   {0x0C84, 0x0C84},
         {0x0D00, 0x0D00},   {0x0D3B, 0x0D3C},   {0x0D81, 0x0D81},   {0x0EBA, 0x0EBA},   {0x0ECE, 0x0ECE},
         {0x180F, 0x1886},   {0x1ABF, 0x1ACE},   {0x1B7D, 0x1B7E},   {0x1DF6, 0x1DFB},   {0x2E43, 0x2E5D},
         {0xA82C, 0xA82C},   {0xA8C5, 0xA8C5},   {0xA8FF, 0xA8FF},   {0xA9BD, 0xA9BD},   {0x10D24, 0x10F89},
         {0x11070, 0x11074}, {0x110C2, 0x110CD}, {0x111C9, 0x111C9}, {0x111CF, 0x111CF}, {0x1123E, 0x11241},
         {0x1133B, 0x1133B}, {0x11438, 0x1145E}, {0x11660, 0x1166C}, {0x116B9, 0x116B9}, {0x1182F, 0x11FFF},
         {0x12FF1, 0x13455}, {0x16E97, 0x16F4F}, {0x16FE2, 0x16FE4}, {0x1CF00, 0x1CF46}, {0x1E000, 0x1E4EF},
         {0x1E944, 0x1E95F}});
    return isIn(ranges, point);
}

int combiningClass(utf8proc_int32_t point) {
    return utf8proc_get_property(point)->combining_class;
}

} // namespace

bool isIdeograph(char32_t point) {
    // The library starts Extension E 256 code points late.
    static constexpr auto blocks = std::to_array<CodeRange>({{0x3400, 0x4DBF},
                                                             {0x4E00, 0x9FFF},
                                                             {0xF900, 0xFAFF},
                                                             {0x20000, 0x2A6DF},
                                                             {0x2A700, 0x2B81F},
                                                             {0x2B920, 0x2CEAF},
                                                             {0x2F800, 0x2FA1F}});
    return isIn(blocks, point);
}

bool isNumeric(char32_t point) {
    return hasCategory(point, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
}

bool isWordCharacter(char32_t point) {
    static constexpr auto joinersAndEnclosedLetters = std::to_array<CodeRange>(
        {{0x200C, 0x200D}, {0x24B6, 0x24E9}, {0x1F130, 0x1F149}, {0x1F150, 0x1F169}, {0x1F170, 0x1F189}});
    return hasCategory(point, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_NL) ||
           hasCategory(point, UTF8PROC_CATEGORY_PC, UTF8PROC_CATEGORY_PC) || isIn(joinersAndEnclosedLetters, point);
}

bool isMark(char32_t point) {
    return hasCategory(point, UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_ME);
}

bool isAccent(char32_t point) {
    // This one was a non-spacing mark in Unicode 8.
    return point == 0x1734 || (hasCategory(point, UTF8PROC_CATEGORY_MN, UTF8PROC_CATEGORY_MN) && !isTooNew(point));
}

bool splitsAsPunctuation(char32_t point) {
    // These two were punctuation in Unicode 8.
    return point == 0x166D || point == 0x111C9 || (isPunctuation(point) && !isTooNew(point));
}

bool isDroppedAsControl(char32_t point) {
    return point == 0xFFFD ||
           (isInvisible(point) && !isTooNew(point) && point != U'\t' && point != U'\n' && point != U'\r');
}

std::u32string inNormalForm(std::u32string_view text, NormalForm form) {
    const bool isCompatible = form == NormalForm::Nfkc || form == NormalForm::Nfkd;
    const auto options = static_cast<utf8proc_option_t>(UTF8PROC_DECOMPOSE | (isCompatible ? UTF8PROC_COMPAT : 0));
    std::vector<utf8proc_int32_t> points;
    std::array<utf8proc_int32_t, 32> parts{};
    for (const char32_t point : text) {
        const auto count =
            utf8proc_decompose_char(static_cast<utf8proc_int32_t>(point), parts.data(), parts.size(), options, nullptr);
        points.insert(points.end(), parts.begin(), parts.begin() + count);
    }
    // utf8proc's own ordering of marks takes quadratic time.
    for (auto marks = points.begin(); marks != points.end();) {
        const auto end = std::ranges::find(marks, points.end(), 0, combiningClass);
        if (end - marks > 1)
            std::ranges::stable_sort(marks, end, {}, combiningClass);
        marks = std::ranges::find_if(end, points.end(), combiningClass);
    }
    if (form == NormalForm::Nfc || form == NormalForm::Nfkc)
        points.resize(utf8proc_normalize_utf32(points.data(), std::ssize(points),
                                               static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE)));
    return {points.begin(), points.end()};
}

} // namespace headscope
