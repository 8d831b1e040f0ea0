#include "engine/core/utf8.h"

#include "engine/core/errors.h"

#include <array>
#include <utf8proc.h>

namespace headscope {
namespace {

template <typename Visit>
bool forEachCodePoint(std::string_view text, Visit visit) {
    while (!text.empty()) {
        utf8proc_int32_t point = 0;
        const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()),
                                             static_cast<utf8proc_ssize_t>(text.size()), &point);
        if (length <= 0)
            return false;
        visit(static_cast<char32_t>(point));
        text.remove_prefix(length);
    }
    return true;
}

} // namespace

bool isValidUtf8(std::string_view text) {
    return forEachCodePoint(text, [](char32_t) {});
}

std::u32string decodeUtf8(std::string_view text) {
    std::u32string points;
    if (!forEachCodePoint(text, [&points](char32_t point) { points += point; }))
        throw InputError("The text is not UTF-8. Convert it to UTF-8.");
    return points;
}

std::string encodeUtf8(std::u32string_view text) {
    std::string bytes;
    std::array<utf8proc_uint8_t, 4> buffer{};
    for (const char32_t point : text) {
        const auto length = utf8proc_encode_char(static_cast<utf8proc_int32_t>(point), buffer.data());
        bytes.append(buffer.begin(), buffer.begin() + length);
    }
    return bytes;
}

char32_t takeCharacter(std::string_view& text) {
    utf8proc_int32_t character = 0;
    const auto length =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character);
    text.remove_prefix(length > 0 ? length : 1);
    return length > 0 ? static_cast<char32_t>(character) : U'\uFFFD';
}

std::string_view leadingBytes(std::string_view text, std::size_t most) {
    while (most > 0 && most < text.size() && continuesCharacter(text[most]))
        --most;
    return text.substr(0, most);
}

} // namespace headscope
