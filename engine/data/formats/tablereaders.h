#pragma once

#include "engine/core/dataoptions.h"
#include "engine/core/tasks/task.h"
#include "engine/data/sources/datapiece.h"
#include "engine/data/table.h"

/// One reader for each format. A `text` is what readText() gives. They throw InputError.
namespace headscope {

/// CSV, TSV and the like, with the header still among the rows. Nothing if the file is plain text.
std::optional<Table> readDelimited(std::string_view text, const DataOptions& options, Task task,
                                   std::vector<std::string>& notes);

bool isJson(const fs::path& path, std::string_view text);
/// JSON and JSONL. Nested keys become columns such as "translation.en".
Table readJsonTable(const fs::path& path, std::string text);

/// Parquet, and Arrow's streams and files, with the columns that the same records have in JSONL. Rows count as lines.
Table readArrowTable(const DataPiece& piece, bool isParquet);

/// A sheet of an .xlsx file, with the header still among the rows.
Table readWorkbook(const DataPiece& piece, const DataOptions& options, std::vector<std::string>& notes);

/// A row for each translation unit, and a column for each language.
Table readTmx(const fs::path& path, std::string_view text, std::vector<std::string>& notes);
/// These two give the columns "source" and, where there is a finished translation, "reference".
Table readXliff(const fs::path& path, std::string_view text, std::vector<std::string>& notes);
Table readPo(const fs::path& path, std::string_view text, std::vector<std::string>& notes);

/// A row for each sentence, with "text" and the lists "tokens", "tags" and any others.
Table readConll(const fs::path& path, std::string_view text, bool isConllu, std::vector<std::string>& notes);
/// The columns "text" and "label".
Table readFastText(const fs::path& path, std::string_view text);

} // namespace headscope
