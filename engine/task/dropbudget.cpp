#include "engine/task/dropbudget.h"

#include "engine/core/strings.h"
#include "engine/task/dropbound.h"

namespace headscope {
namespace {

using Pairs = std::vector<OutcomePair>;

/// A figure that is no number is beyond any budget. Rounding can take a fraction just past the limit.
bool isBeyond(double drop, const DropBudget& budget) {
    return !(drop <= budget.drop + 1e-9);
}

bool hasOneAnswer(const Pairs& pairs, const Outcome* OutcomePair::*side) {
    return std::ranges::all_of(pairs, [&](const OutcomePair& pair) {
        return (pair.*side)->labels.predicted == (pairs.front().*side)->labels.predicted;
    });
}

/// What a classifier's overall figure hides. Nothing if it hides nothing.
std::optional<Judgement> judgeClasses(const DropBudget& budget, const Pairs& pairs) {
    if (hasOneAnswer(pairs, &OutcomePair::masked))
        return Judgement{hasOneAnswer(pairs, &OutcomePair::baseline) ? Verdict::Unproven : Verdict::Missed,
                         "but the model gives every example the same answer"};
    std::map<int, Pairs> byClass;
    Pairs rare;
    for (const auto& pair : pairs) {
        byClass[budget.classOf(*pair.baseline)].push_back(pair);
        if (budget.rareClasses.contains(budget.classOf(*pair.baseline)))
            rare.push_back(pair);
    }
    const auto metric = budget.classMetric();
    for (const auto& [label, own] : byClass)
        if (const auto bounds = boundDrop(metric, own); isBeyond(bounds.least, budget))
            return Judgement{Verdict::Missed, concat("but the class '", excerpt(budget.classes.at(label)), "' loses ",
                                                     spellFigure(bounds.estimate, metric))};
    if (!budget.rareClasses.empty() && isBeyond(boundDrop(metric, rare).most, budget))
        return Judgement{Verdict::Unproven, concat("but the ", rare.size(),
                                                   " examples of rare classes cannot rule out a larger loss there")};
    return std::nullopt;
}

} // namespace

std::vector<Metric> DropBudget::metrics() const {
    if (!doubtsLabels || comparesWithDense(metric))
        return {metric};
    return {metric, metric == Metric::Loss ? Metric::Kl : Metric::Agreement};
}

bool DropBudget::allowsAScoreOfZero(double baseline) const {
    return (judgesWriting(metric) || metricSpan(metric) == 1 || metric == Metric::EntityF1) && baseline <= drop;
}

Metric DropBudget::classMetric() const {
    return metric == Metric::MacroF1 || metric == Metric::Mcc ? Metric::Accuracy : metric;
}

void DropBudget::countClasses(const std::vector<int>& ofExamples) {
    std::vector<int> counts(classes.size());
    for (const int label : ofExamples)
        ++counts.at(label);
    const int most = std::ranges::max(counts);
    for (int label = 0; label < std::ssize(counts) && most > 0; ++label) {
        if (counts[label] == 0) {
            absentClasses.insert(label);
        } else if (2 * counts[label] < most) {
            rareClasses.insert(label);
            rareShare += counts[label] / static_cast<double>(ofExamples.size());
        }
    }
}

std::string DropBudget::namesOf(const std::set<int>& labels) const {
    std::vector<std::string> names;
    names.reserve(labels.size());
    for (const int label : labels)
        names.push_back(classes.at(label));
    return excerpt(join(names, ", "));
}

bool seemToFlatter(const DropBudget& budget, const Pairs& selection, const Pairs& heldOut) {
    constexpr double nearlyAll = 98;
    const auto doubtOf = [](const Pairs& pairs) {
        double doubt = 0;
        for (const auto& pair : pairs)
            doubt += (1 - pair.baseline->confidence) / static_cast<double>(pairs.size());
        return doubt;
    };
    return !budget.classes.empty() &&
           ((budget.hasLabels && measure(Metric::Accuracy, selection).baseline >= nearlyAll) ||
            2 * doubtOf(selection) < doubtOf(heldOut));
}

bool hasCollapsed(const Pairs& pairs) {
    return hasOneAnswer(pairs, &OutcomePair::masked) && !hasOneAnswer(pairs, &OutcomePair::baseline);
}

Judgement judgeBudget(const DropBudget& budget, const Pairs& pairs, std::optional<Interval> shown) {
    const auto metric = budget.metric;
    auto bounds = boundDrop(metric, pairs);
    if (shown)
        bounds.most = std::max(bounds.most, isLowerBetter(metric) ? shown->high : -shown->low);
    const auto limit = concat("the budget of ", budget.drop);
    if (isBeyond(bounds.estimate, budget))
        return {Verdict::Missed, concat("a drop of ", spellFigure(bounds.estimate, metric), " against ", limit)};
    if (budget.allowsAScoreOfZero(measure(metric, pairs).baseline))
        return {Verdict::Unproven, "but even a model that scores 0 would be within " + limit};
    auto byClass = budget.classes.empty() ? std::nullopt : judgeClasses(budget, pairs);
    if (byClass)
        byClass->reason += ", against " + limit;
    if (byClass && byClass->verdict == Verdict::Missed)
        return *byClass;
    if (isBeyond(bounds.most, budget))
        return {Verdict::Unproven,
                concat("but so few cannot rule out a drop of ", spellFigure(bounds.most, metric), ", against ", limit)};
    if (byClass)
        return *byClass;
    if (const auto metrics = budget.metrics();
        metrics.size() > 1 && isBeyond(boundDrop(metrics[1], pairs).most, budget))
        return {Verdict::Unproven, "but the labels are in doubt, and the answers change by more than " + limit};
    const auto bound = concat("and with 95% confidence the drop is at most ",
                              spellFigure(std::max(0.0, bounds.most), metric), ", within ", limit);
    if (!budget.absentClasses.empty())
        return {Verdict::Unproven,
                concat(bound, ", but classes without any example may be lost: ", budget.namesOf(budget.absentClasses))};
    return {Verdict::Met, bound};
}

} // namespace headscope
