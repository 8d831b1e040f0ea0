#pragma once

#include "engine/core/dataoptions.h"
#include "engine/core/tasks/task.h"
#include "engine/data/table.h"

/// One reader for each format. They take what readText() gives, and throw InputError.
namespace headscope {

/// CSV, TSV and the like, with the header still among the rows. Nothing if the file is plain text.
std::optional<Table> readDelimited(std::string_view text, const DataOptions& options, Task task,
                                   std::vector<std::string>& notes);

bool isJson(const fs::path& path, std::string_view text);
/// JSON and JSONL. Nested keys become columns such as "translation.en".
Table readJsonTable(const fs::path& path, std::string text);

bool isXml(const fs::path& path, std::string_view text);
/// A row for each translation unit, and a column for each language.
Table readTmx(const fs::path& path, std::string_view text, std::vector<std::string>& notes);

} // namespace headscope
