#include "engine/core/folding.h"

#include <array>
#include <utf8proc.h>

namespace headscope {
namespace {

constexpr char32_t replacementCharacter = 0xFFFD;

void appendFolded(std::string& text, char32_t character) {
    // The longest decomposition, that of U+FDFA, has 18 characters.
    std::array<utf8proc_int32_t, 32> parts{};
    const auto options = static_cast<utf8proc_option_t>(UTF8PROC_CASEFOLD | UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT);
    const auto count = utf8proc_decompose_char(static_cast<utf8proc_int32_t>(character), parts.data(),
                                               std::ssize(parts), options, nullptr);
    for (utf8proc_ssize_t part = 0; part < count; ++part) {
        std::array<utf8proc_uint8_t, 4> bytes{};
        text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(parts.at(part), bytes.data()));
    }
}

bool startsWithAccent(std::string_view text) {
    const char32_t first = text.empty() ? 0 : takeCharacter(text);
    const bool voicesKana = first == 0x3099 || first == 0x309A;
    return (first >= 0x300 && first <= 0x36F) || voicesKana;
}

} // namespace

char32_t takeCharacter(std::string_view& text) {
    utf8proc_int32_t character = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character);
    text.remove_prefix(length > 0 ? length : 1);
    return length > 0 ? static_cast<char32_t>(character) : replacementCharacter;
}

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
