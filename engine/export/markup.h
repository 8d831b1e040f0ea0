#pragma once

#include <string>
#include <vector>

/// Users' text as it must be written to stay text. Bytes that are not UTF-8 become U+FFFD.
namespace headscope {

/// On one line, and not for the start of one.
std::string markdownText(const std::string& text);
/// A quoted scalar, or a list of several.
std::string yamlValue(const std::vector<std::string>& values);

} // namespace headscope
