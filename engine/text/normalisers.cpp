#include "engine/core/utf8.h"
#include "engine/text/charactermap.h"
#include "engine/text/characters.h"
#include "engine/text/pattern.h"
#include "engine/text/stages.h"

namespace headscope {
namespace {

template <typename Change>
Normaliser onCodePoints(Change change) {
    return [change](const std::string& text) { return encodeUtf8(change(decodeUtf8(text))); };
}

std::u32string without(std::u32string text, CharacterTest isDropped) {
    std::erase_if(text, isDropped);
    return text;
}

Normaliser bertNormaliser(const Config& stage) {
    const bool cleans = stage["clean_text"].flag(true);
    const bool isolatesIdeographs = stage["handle_chinese_chars"].flag(true);
    const bool lowersCase = stage["lowercase"].flag(true);
    const bool stripsAccents = stage["strip_accents"].flag(lowersCase);
    return onCodePoints([=](std::u32string_view text) {
        std::u32string result;
        for (const char32_t point : text) {
            if (cleans && isDroppedAsControl(point))
                continue;
            if (isolatesIdeographs && isIdeograph(point))
                result += {U' ', point, U' '};
            else
                result += cleans && isWhiteSpace(point) ? U' ' : point;
        }
        if (stripsAccents)
            result = without(inNormalForm(result, NormalForm::Nfd), isAccent);
        return lowersCase ? lowerCase(result) : result;
    });
}

Normaliser stripNormaliser(const Config& stage) {
    return onCodePoints(
        [left = stage["strip_left"].flag(), right = stage["strip_right"].flag()](std::u32string_view text) {
            if (left)
                text = withoutLeading(text, isWhiteSpace);
            return std::u32string(right ? withoutTrailing(text, isWhiteSpace) : text);
        });
}

Normaliser normaliserOf(const Config& stage) {
    const auto type = stage["type"].text();
    for (const auto& [name, form] : {std::pair{"NFC", NormalForm::Nfc},
                                     {"NFD", NormalForm::Nfd},
                                     {"NFKC", NormalForm::Nfkc},
                                     {"NFKD", NormalForm::Nfkd}})
        if (type == name)
            return onCodePoints([form = form](std::u32string_view text) { return inNormalForm(text, form); });
    if (type == "BertNormalizer")
        return bertNormaliser(stage);
    if (type == "Lowercase")
        return onCodePoints(lowerCase);
    if (type == "StripAccents")
        return onCodePoints([](std::u32string text) { return without(std::move(text), isMark); });
    if (type == "Strip")
        return stripNormaliser(stage);
    if (type == "Precompiled")
        return CharacterMap::fromStage(stage);
    if (type == "Prepend")
        return [start = readInsertion(stage["prepend"])](const std::string& text) {
            return text.empty() ? text : start + text;
        };
    if (type == "Replace")
        return [pattern = readPattern(stage["pattern"]), content = readInsertion(stage["content"])](
                   const std::string& text) { return replaceMatches(text, pattern, content); };
    stage["type"].reject("is a normaliser that Headscope does not support");
}

} // namespace

Normaliser readNormaliser(const Config& description) {
    return chain(stagesOf(description, "normalizers"), normaliserOf);
}

} // namespace headscope
