#pragma once

#include "engine/data/table.h"

/// Structured files that Headscope does not read. As plain text, or by one of their fields, they would give a figure
/// that means something else, so each function throws an InputError that names the format.
namespace headscope {

/// By how its lines look: CoNLL, PO, subtitles and the like. `text` is what readText() gives.
void refuseOtherFormats(const fs::path& path, std::string_view text);
/// For a file that must have one sentence a line: XML, JSON and tables too.
void refuseAsLines(const fs::path& path, std::string_view text);
/// For a language model's plain text.
void refuseTableAsText(const Table& lines);
/// Some sets write "1 a fine film", "__label__pos a fine film" or "a fine film@positive". Read as plain text, they
/// would show the model its answers.
void requireNoLabelsInLines(const Table& lines);

} // namespace headscope
