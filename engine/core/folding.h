#pragma once

#include <string>
#include <string_view>

namespace headscope {

/// UTF-8 without distinctions of case, width or composition: "Straße" and "STRASSE" fold alike. Accents remain.
std::string folded(std::string_view text);
/// For two folded texts. A bare letter does not match its accented form.
bool holds(std::string_view text, std::string_view part);

} // namespace headscope
