#pragma once

#include "engine/study/views.h"

namespace headscope {

/// An SVG element. Empty for a view that is only a table.
std::string svgOf(const View& view);
/// Control characters, which XML cannot hold, become spaces, and malformed UTF-8 is replaced.
std::string escapedForXml(std::string_view text);

} // namespace headscope
