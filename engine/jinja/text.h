#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace headscope::jinja {

/// Python's operations on strings, for valid UTF-8. Each pays for its work.

enum class Ends { Left, Right, Both };
enum class Casing { Lower, Upper, Capitalized };

bool isBlank(char32_t character);
bool isPrintable(char32_t character);
std::int64_t countCharacters(std::string_view text);
std::string_view skipCharacters(std::string_view text, std::int64_t count);
/// In linear time, which std::string::find does not promise.
std::size_t findText(std::string_view text, std::string_view part);
/// Without the given characters at its ends, or else without white space.
std::string_view stripped(std::string_view text, Ends ends, std::optional<std::string_view> characters = {});
/// A negative `most` replaces all.
std::string replaced(std::string_view text, std::string_view from, std::string_view to, std::int64_t most = -1);
std::string recased(std::string_view text, Casing casing);

} // namespace headscope::jinja
