#pragma once

#include "engine/data/table.h"

namespace headscope {

enum class WmtSide { Source, Reference, Hypothesis };

/// One side of a file in WMT's SGML or XML or NIST's XML, as the column "text", with the table's `segmentIds`. A
/// segment has a value for each of its references. `choice` is empty, or names a translator, a system or a language.
Table readWmtSide(const fs::path& path, std::string_view text, WmtSide side, const std::string& choice,
                  std::vector<std::string>& notes);

/// The columns "source" and "reference", and what is known of each document. Nothing unless the file has both sides.
std::optional<Table> readWmtPairs(const fs::path& path, std::string_view text, const std::string& choice,
                                  std::vector<std::string>& notes);

} // namespace headscope
