#include "engine/core/strings.h"

#include "engine/core/utf8.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace headscope {
namespace {

template <typename Number>
std::optional<Number> parseWhole(std::string_view text) {
    Number value{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size())
        return std::nullopt;
    return value;
}

} // namespace

std::vector<std::string> split(std::string_view text, char separator) {
    std::vector<std::string> parts;
    for (auto end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
        parts.emplace_back(text.substr(0, end));
        text.remove_prefix(end + 1);
    }
    parts.emplace_back(text);
    return parts;
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
    std::string text;
    for (const auto& part : parts) {
        if (&part != parts.data())
            text += separator;
        text += part;
    }
    return text;
}

std::string trimmed(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    const auto first = text.find_first_not_of(blanks);
    if (first == std::string_view::npos)
        return {};
    return std::string(text.substr(first, text.find_last_not_of(blanks) - first + 1));
}

std::string asciiLower(std::string text) {
    for (char& letter : text)
        if (letter >= 'A' && letter <= 'Z')
            letter = static_cast<char>(letter - 'A' + 'a');
    return text;
}

std::string replaceAll(std::string text, std::string_view from, std::string_view to) {
    if (text.find(from) == std::string::npos)
        return text;
    std::string result;
    std::string_view rest = text;
    for (auto at = rest.find(from); at != std::string_view::npos; at = rest.find(from)) {
        result.append(rest.substr(0, at)).append(to);
        rest.remove_prefix(at + from.size());
    }
    return result.append(rest);
}

std::string excerpt(std::string_view text) {
    constexpr std::string_view unprintable("\r\n\x1b\0", 4);
    const auto start = leadingBytes(text, std::min(text.find_first_of(unprintable), std::size_t{100}));
    return std::string(start) + (start.size() < text.size() ? "..." : "");
}

std::optional<int> parseInteger(std::string_view text) {
    return parseWhole<int>(text);
}

std::optional<double> parseNumber(std::string_view text) {
    return parseWhole<double>(text);
}

std::string environmentVariable(const char* name) {
    const char* value = std::getenv(name);
    return value ? value : "";
}

} // namespace headscope
