#include "engine/analyses/sentences/worddiff.h"

#include "engine/core/utf8.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utf8proc.h>

namespace headscope {
namespace {

/// About 2 ms. Beyond it, all between the common start and the common end counts as changed.
constexpr std::size_t mostComparisons = 500'000;

enum class Kind { Space, Letter, Single };

struct Unit {
    std::string_view text;
    Kind kind = Kind::Space;
    bool isChanged = false;
};

bool isWrittenWithoutSpaces(char32_t character) {
    constexpr std::array<std::pair<char32_t, char32_t>, 9> blocks{{
        {0x0E00, 0x109F},   // Thai, Lao, Tibetan, Myanmar
        {0x1780, 0x17FF},   // Khmer
        {0x2E80, 0x312F},   // radicals, kana, Bopomofo
        {0x31A0, 0x31FF},   // their extensions
        {0x3400, 0xA4CF},   // Han, Yi
        {0xA980, 0xA9DF},   // Javanese
        {0xF900, 0xFAFF},   // compatibility Han
        {0xFF66, 0xFF9F},   // half-width kana
        {0x20000, 0x3FFFF}, // rare Han
    }};
    return std::ranges::any_of(
        blocks, [character](const auto& block) { return character >= block.first && character <= block.second; });
}

Kind kindOf(char32_t character) {
    const char category = utf8proc_category_string(static_cast<utf8proc_int32_t>(character))[0];
    if (category == 'Z' || (character >= '\t' && character <= '\r'))
        return Kind::Space;
    const bool isLetter = category == 'L' || category == 'M' || category == 'N';
    return isLetter && !isWrittenWithoutSpaces(character) ? Kind::Letter : Kind::Single;
}

/// Words, runs of space and single characters. Accents and joined emoji stay with their base.
std::vector<Unit> unitsOf(std::string_view text) {
    std::vector<Unit> units;
    utf8proc_int32_t previous = ' ', state = 0;
    while (!text.empty()) {
        const char* start = text.data();
        const auto character = takeCharacter(text);
        const auto kind = kindOf(character);
        const auto current = static_cast<utf8proc_int32_t>(character);
        const bool mayBreak = utf8proc_grapheme_break_stateful(previous, current, &state);
        previous = current;
        if (units.empty() || (mayBreak && (kind == Kind::Single || kind != units.back().kind)))
            units.push_back({{start, text.begin()}, kind});
        else
            units.back().text = {units.back().text.begin(), text.begin()};
    }
    return units;
}

using WordSpan = std::span<Unit* const>;

void keepCommonSubsequence(WordSpan before, WordSpan after) {
    const auto width = after.size() + 1;
    // The length of the longest one from each pair of places on.
    std::vector<std::uint16_t> longest((before.size() + 1) * width);
    for (auto row = before.size(); row-- > 0;) {
        for (auto column = after.size(); column-- > 0;) {
            const auto cell = row * width + column;
            longest[cell] = before[row]->text == after[column]->text
                                ? static_cast<std::uint16_t>(longest[cell + width + 1] + 1)
                                : std::max(longest[cell + width], longest[cell + 1]);
        }
    }
    for (std::size_t row = 0, column = 0; row < before.size() && column < after.size();) {
        if (before[row]->text == after[column]->text)
            before[row++]->isChanged = after[column++]->isChanged = false;
        else if (const auto cell = row * width + column; longest[cell + width] >= longest[cell + 1])
            ++row;
        else
            ++column;
    }
}

/// Returns whether anything differs.
bool markChanges(WordSpan before, WordSpan after) {
    while (!before.empty() && !after.empty() && before.front()->text == after.front()->text) {
        before = before.subspan(1);
        after = after.subspan(1);
    }
    while (!before.empty() && !after.empty() && before.back()->text == after.back()->text) {
        before = before.first(before.size() - 1);
        after = after.first(after.size() - 1);
    }
    for (const auto words : {before, after})
        for (auto* word : words)
            word->isChanged = true;
    if (before.size() * after.size() <= mostComparisons)
        keepCommonSubsequence(before, after);
    return !before.empty() || !after.empty();
}

std::vector<Unit*> wordsOf(std::vector<Unit>& units, bool withSpaces) {
    std::vector<Unit*> words;
    for (auto& unit : units)
        if (withSpaces || unit.kind != Kind::Space)
            words.push_back(&unit);
    return words;
}

std::vector<DiffPart> partsOf(const std::vector<Unit>& units) {
    std::vector<DiffPart> parts;
    for (std::size_t at = 0; at < units.size(); ++at) {
        const bool joinsChanges = units[at].kind == Kind::Space && at > 0 && at + 1 < units.size() &&
                                  units[at - 1].isChanged && units[at + 1].isChanged;
        const bool isChanged = units[at].isChanged || joinsChanges;
        if (parts.empty() || parts.back().isChanged != isChanged)
            parts.push_back({{}, isChanged});
        parts.back().text += units[at].text;
    }
    return parts;
}

} // namespace

WordDiff diffWords(std::string_view before, std::string_view after) {
    auto first = unitsOf(before);
    auto second = unitsOf(after);
    if (!markChanges(wordsOf(first, false), wordsOf(second, false)))
        markChanges(wordsOf(first, true), wordsOf(second, true));
    return {partsOf(first), partsOf(second)};
}

} // namespace headscope
