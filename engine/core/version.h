#pragma once

#include <string>

namespace headscope {

/// As in "0.1.0".
std::string releaseNumber();

} // namespace headscope
