#pragma once

#include "engine/core/utf8.h"

#include <optional>
#include <string>
#include <string_view>

namespace headscope {

/// The sign that SentencePiece writes for a space.
inline constexpr std::string_view spaceMark = "\u2581";

/// These take valid UTF-8, and an offset at which a character begins or ends.
std::string_view characterAt(std::string_view text, std::size_t start);
std::string_view characterBefore(std::string_view text, std::size_t end);
char32_t codePointOf(std::string_view character);

/// With one U+FFFD for each stray byte or unfinished character, as Rust and Python do it.
std::string repairedUtf8(std::string_view bytes);

/// A byte-level vocabulary spells each byte with a printable character.
std::string spellBytes(std::string_view bytes);
/// A piece that is not spelt that way, such as an added token, stays as it is.
std::string unspellBytes(std::string_view piece);

/// A vocabulary with byte fallback has a piece such as <0xE6> for each byte.
std::string bytePiece(char byte);
std::optional<char> byteOfPiece(std::string_view piece);

} // namespace headscope
