#include "engine/core/folding.h"

#include "engine/core/utf8.h"

#include <array>
#include <utf8proc.h>

namespace headscope {
namespace {

void appendFolded(std::string& text, char32_t character) {
    // The longest decomposition, that of U+FDFA, has 18 characters.
    std::array<utf8proc_int32_t, 32> parts{};
    const auto options = static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
    const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(character), parts.data(),
                                               std::ssize(parts), options, nullptr);
    text += encodeUtf8(std::u32string(parts.begin(), parts.begin() + count));
}

bool startsWithAccent(std::string_view text) {
    const char32_t first = text.empty() ? 0 : takeCharacter(text);
    const bool voicesKana = first == 0x3099 || first == 0x309A;
    return (first >= 0x300 && first <= 0x36F) || voicesKana;
}

} // namespace

std::string folded(std::string_view text) {
    std::string result;
    result.reserve(text.size());
    while (!text.empty()) {
        if (const char first = text.front(); static_cast<unsigned char>(first) < 0x80) {
            result += first >= 'A' && first <= 'Z' ? static_cast<char>(first - 'A' + 'a') : first;
            text.remove_prefix(1);
        } else {
            appendFolded(result, takeCharacter(text));
        }
    }
    return result;
}

bool holds(std::string_view text, std::string_view part) {
    for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + 1))
        if (!startsWithAccent(text.substr(at + part.size())))
            return true;
    return false;
}

} // namespace headscope
