#pragma once

#include "engine/core/dataoptions.h"
#include "engine/core/example.h"
#include "engine/core/tasks/task.h"
#include "engine/data/previews.h"
#include "engine/data/sources/hubdataset.h"

namespace headscope {

struct Dataset {
    /// The model's, or what the data makes of it.
    Task task = nullptr;
    std::vector<Example> examples;
    /// What the user should know about how the file was read.
    std::vector<std::string> notes;
    /// False for a classifier's data without labels, or a translator's without references.
    bool hasAnswers = true;
    /// A classifier's distinct labels, if a limit may have left some out and they are not very many.
    std::vector<std::string> labelsOfWholeFile;
    /// The names of what Example::cells holds.
    std::vector<std::string> columns;
};

/// Reads a test set in any format. Never empty. Examples may differ in their number of
/// references.
/// `outputs` are the model's labels, among which "NA" is a class.
Dataset readDataset(const DataOptions& options, Task task, const Downloading& downloading = {},
                    const std::vector<std::string>& outputs = {});

/// Reports what readDataset() would throw as the preview's problem.
DataPreview previewDataset(const DataOptions& options, Task task, const Downloading& downloading = {});

/// An example per line of the file, whatever it holds and empty lines included, with that line of each reference file.
Dataset readParallelText(const DataOptions& options);

} // namespace headscope
