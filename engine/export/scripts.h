#pragma once

#include <string_view>

/// The files of resources/python, which the build turns into sources.
namespace headscope {

std::string_view loadPrunedScript();
std::string_view toOnnxScript();

} // namespace headscope
