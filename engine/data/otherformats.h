#pragma once

#include "engine/data/table.h"

/// Structured files, which as plain text would give a figure that means something else. So each function throws an
/// InputError that names the format.
namespace headscope {

/// Those that can be read, where a table will do.
enum class TextFormat { Other, Xliff, Wmt, Po, Conllu, Conll, FastText };

/// By its name, or by how its lines look. `text` is what readText() gives. Throws nothing.
TextFormat textFormatOf(const fs::path& path, std::string_view text);

/// Those above, and subtitles, HTML and the like.
void refuseOtherFormats(const fs::path& path, std::string_view text);
/// For a file that must have one sentence a line: XML, JSON and tables too.
void refuseAsLines(const fs::path& path, std::string_view text);
/// For a language model's plain text.
void refuseTableAsText(const Table& lines);
/// Some sets write "1 a fine film", "__label__pos a fine film" or "a fine film@positive". Read as plain text, they
/// would show the model its answers.
void requireNoLabelsInLines(const Table& lines);

} // namespace headscope
