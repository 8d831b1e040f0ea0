#pragma once

#include "engine/core/workspaceinfo.h"
#include "engine/task/outcome.h"

namespace headscope {

/// Which of a classifier's outputs each example's label stands for.
struct LabelReading {
    /// In the file's order.
    std::vector<int> outputs;
    /// The data's label for each output. Empty if the whole file has labels that these would not cover.
    std::vector<std::string> spellings;
    /// Set if the labels are not the model's, though they are few enough to be. Then the outputs are arbitrary, and
    /// serve only to find the best mapping.
    std::string mismatch;
};

/// Throws InputError if there is no mapping to be found. Adds notes to `info`.
LabelReading readLabels(WorkspaceInfo& info, const std::vector<std::string>& labelsOfWholeFile);

/// The mapping under which most of these predictions would be right.
LabelOffer bestLabels(const LabelReading& reading, const std::vector<const Outcome*>& outcomes);
/// As in "--labels neg,pos fits best: 91.0% right on 200 examples".
std::string describe(const LabelOffer& offer);
/// Sets the evaluation's warning, if the original model's outcomes suggest that the labels are misread.
/// `areAll` is false for a running estimate.
void reviewLabels(const LabelReading& reading, const std::vector<const Outcome*>& outcomes, bool areAll,
                  Evaluation& evaluation);

} // namespace headscope
