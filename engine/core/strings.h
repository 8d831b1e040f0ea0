#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace headscope {

std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
std::string trimmed(std::string_view text);
std::string asciiLower(std::string text);
std::string replaceAll(std::string text, std::string_view from, std::string_view to);
/// The start of a UTF-8 text, short enough to quote in a one-line message.
std::string excerpt(std::string_view text);

/// The whole text as a number, whatever the locale.
std::optional<int> parseInteger(std::string_view text);
std::optional<double> parseNumber(std::string_view text);

/// The variable's value, or an empty string.
std::string environmentVariable(const char* name);

} // namespace headscope
