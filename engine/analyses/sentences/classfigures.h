#pragma once

#include "engine/analyses/sentences/sentencetable.h"

namespace headscope {

/// One figure of each of a classifier's outputs.
struct ClassColumn {
    /// In JSON and CSV.
    std::string name;
    std::string title;
    /// Otherwise a percentage.
    bool isCount = false;
    /// In the order of WorkspaceInfo::labels.
    std::vector<double> values;
};

/// Support, predictions, precision, recall and F1 over the rows that are done, as in scikit-learn: zero where there is
/// nothing to divide by. Without labels only the predictions are counted. Empty but for a classifier.
std::vector<ClassColumn> classFiguresOf(const SentenceTable& table);
/// A row for each class, which also says how many examples are done.
CsvTable classCsvOf(const SentenceTable& table);

} // namespace headscope
