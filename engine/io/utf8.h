#pragma once

#include <string>
#include <string_view>

namespace headscope {

bool isValidUtf8(std::string_view text);
/// Throws InputError on malformed text.
std::u32string decodeUtf8(std::string_view text);
std::string encodeUtf8(std::u32string_view text);

} // namespace headscope
