#pragma once

#include "engine/core/headline.h"
#include "engine/task/significance.h"

namespace headscope {

/// A largest drop, and whom it must hold for.
struct DropBudget {
    Metric metric = Metric::Accuracy;
    double drop = 0;
    /// A classifier's, by output. Empty for other tasks.
    std::vector<std::string> classes;
    std::set<int> rareClasses;
    /// Without labels, an example's class is the original model's answer.
    bool hasLabels = true;
    /// Then the change from the original model must keep to the budget too, which bounds the loss under any labels.
    bool doubtsLabels = false;
    /// Of the examples. Zero if no class is rare.
    double rareShare = 0;
    /// Those that no example has, so that nothing shows what becomes of them.
    std::set<int> absentClasses;

    /// From each example's class. Rare are those with fewer than half as many examples as the commonest.
    void countClasses(const std::vector<int>& ofExamples);
    /// For a message.
    std::string namesOf(const std::set<int>& labels) const;
    /// What runs must find out for it.
    std::vector<Metric> metrics() const;
    /// In a class by itself, as macro-F1 and MCC mean nothing there.
    Metric classMetric() const;
    bool allowsAScoreOfZero(double baseline) const;
    int classOf(const Outcome& original) const { return hasLabels ? original.labels.gold : original.labels.predicted; }
};

/// The examples that trained a model lose less than new ones do, so they may use only this share of a budget.
inline constexpr double shareForFlatteringExamples = 2.0 / 3;

/// Whether the examples that select seem to have trained a classifier: the original model is right on nearly all, or
/// far surer of them than of the `heldOut` ones. It reads only the original's outcomes.
bool seemToFlatter(const DropBudget& budget, const std::vector<OutcomePair>& selection,
                   const std::vector<OutcomePair>& heldOut);

/// Whether a classifier gives every example the same answer, where the original does not.
bool hasCollapsed(const std::vector<OutcomePair>& pairs);

struct Judgement {
    Verdict verdict = Verdict::Unproven;
    /// Ends a sentence that has given the two figures.
    std::string reason;
};

/// Met only if the upper bound of the drop is within the budget, overall and in the rare classes together, no class is
/// absent or shown to lose more, and the answers still vary. An interval that is shown beside the verdict must agree
/// with it.
Judgement judgeBudget(const DropBudget& budget, const std::vector<OutcomePair>& pairs,
                      std::optional<Interval> shown = {});

} // namespace headscope
