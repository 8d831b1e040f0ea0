#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headscope {

/// Unicode's White_Space property, by which Transformers' tokenizers split.
bool isWhiteSpace(char32_t point);
/// What Python's str.split() and strip() take for space: White_Space and four ASCII separators.
bool isPythonSpace(char32_t point);
bool isAsciiPunctuation(char32_t point);
bool isPunctuation(char32_t point);
/// Control, format and private-use characters.
bool isInvisible(char32_t point);

std::u32string lowerCase(std::u32string_view text);

using CharacterTest = bool (*)(char32_t);
/// The non-empty runs between separators.
std::vector<std::u32string> splitWords(std::u32string_view text, CharacterTest isSeparator);
std::u32string_view withoutLeading(std::u32string_view text, CharacterTest test);
std::u32string_view withoutTrailing(std::u32string_view text, CharacterTest test);

} // namespace headscope
