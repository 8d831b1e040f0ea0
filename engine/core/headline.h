#pragma once

#include "engine/core/evaluation.h"

namespace headscope {

/// Whether held-out examples show that a model keeps to its budget.
enum class Verdict { Met, Missed, Unproven };

/// "met", "missed" or "unproven".
std::string_view verdictName(Verdict verdict);

/// What is said first of a pruned model, in the same words everywhere.
struct Headline {
    /// Empty: there is none.
    std::string sentence;
    /// Only where the budget was a largest drop.
    std::optional<Verdict> verdict;
    /// A few words, for beside the held-out figure. Empty if that figure says it all.
    std::string brief;
};

/// With the metric's decimals.
std::string spellFigure(double value, Metric metric);
/// As in "Accuracy on 872 held-out examples of dev.tsv goes from 91.06 to 90.71".
std::string spellFromTo(const Estimate& estimate, int examples, std::string_view file, bool areHeldOut);
/// As in "(-0.34; 95%: -1.20 to +0.52)".
std::string spellChange(const Estimate& estimate);

} // namespace headscope
