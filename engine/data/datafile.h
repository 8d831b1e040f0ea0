#pragma once

#include "engine/core/dataoptions.h"
#include "engine/core/tasks/task.h"
#include "engine/data/sources/hubdataset.h"
#include "engine/data/table.h"

/// From a path to a Table, whatever the format. Each function throws InputError.
namespace headscope {

struct DataFile {
    Table table;
    /// The table is one column of texts, to which reference files may belong.
    bool isPlainText = false;
    /// By which the user can tell whether the encoding that they chose is right.
    std::string foreignLine;
};

/// Reads `options.path`. If it throws, `file` keeps what has been found out, for the preview.
void readDataFile(DataFile& file, const DataOptions& options, Task task, std::vector<std::string>& notes,
                  const Downloading& downloading = {});

/// The translations to score in `options.path`, as one column, empty ones included.
Table readHypotheses(const DataOptions& options);
/// A table for each of `options.references`, with the rows of `sources`. A row's references are the values of its first
/// column.
std::vector<Table> readReferences(const Table& sources, const DataOptions& options);

} // namespace headscope
