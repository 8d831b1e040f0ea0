#pragma once

#include <string>
#include <string_view>

namespace headscope {

// Unicode as the tokenizers library sees it.

/// The blocks that BERT splits into single characters.
bool isIdeograph(char32_t point);
bool isNumeric(char32_t point);
/// What \w matches.
bool isWordCharacter(char32_t point);
bool isMark(char32_t point);
bool isAccent(char32_t point);
bool splitsAsPunctuation(char32_t point);
/// What BERT's clean-up drops: control, format and private-use characters, except for tabs and line ends.
bool isDroppedAsControl(char32_t point);

enum class NormalForm { Nfc, Nfd, Nfkc, Nfkd };
std::u32string inNormalForm(std::u32string_view text, NormalForm form);

} // namespace headscope
