#pragma once

#include <string>
#include <string_view>

namespace headscope {

bool isValidUtf8(std::string_view text);
/// Throws InputError on malformed text.
std::u32string decodeUtf8(std::string_view text);
std::string encodeUtf8(std::u32string_view text);

inline bool continuesCharacter(char byte) {
    return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

/// Takes the first character off a text that is not empty. A malformed byte reads as U+FFFD.
char32_t takeCharacter(std::string_view& text);
/// At most so many, and no part of a character.
std::string_view leadingBytes(std::string_view text, std::size_t most);

} // namespace headscope
