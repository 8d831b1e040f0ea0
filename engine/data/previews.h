#pragma once

#include "engine/core/tasks/task.h"

namespace headscope {

/// What can be told of a model without its weights.
struct ModelPreview {
    std::string family;
    Task task = classification();
    std::vector<std::string> labels;
    /// A T5's task prefixes.
    std::vector<std::string> prefixes;
    /// The language codes of which a source and a target must be chosen; empty for most models.
    std::vector<std::string> languages;
    int maxTokens = 0;
    /// A causal language model's start token, if it has one, and whether its tokenizer adds it.
    std::string startToken;
    bool addsStartToken = false;
};

/// The start of a data file, and how it would be read.
struct DataPreview {
    /// Column names; numbers where the file has none. Plain text has one column.
    std::vector<std::string> columns;
    std::vector<std::vector<std::string>> rows;
    /// Indices into `columns`, where chosen or found.
    std::optional<int> textColumn;
    std::optional<int> pairColumn;
    std::optional<int> answerColumn;
    /// A classifier's distinct labels in the whole file, sorted; empty if there are very many.
    std::vector<std::string> labels;
    int examples = 0;
    std::vector<std::string> notes;
    /// Why the file cannot be used with these options, or nothing. The rows are there even so, if it could be parsed.
    std::string problem;
    /// In a table of prompt contrasts. The right answer is the answer column.
    std::optional<int> wrongColumn;
    std::optional<int> corruptedColumn;
    /// One line on what will be measured, on which columns. Empty if there is a problem.
    std::string summary;
    /// Set if the table has a layout that names its columns itself.
    std::vector<int> layoutColumns;
};

} // namespace headscope
