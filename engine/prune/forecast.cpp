#include "engine/prune/forecast.h"

#include "engine/core/strings.h"
#include "engine/task/dropbound.h"
#include "engine/task/workspace.h"

#include <iomanip>

namespace headscope {
namespace {

/// Of BLEU, chrF or perplexity, until the original model has been measured.
constexpr double usualBaseline = 30;

DropScale scaleOf(const Workspace& data, Metric metric, std::optional<double> baseline) {
    double predictions = 0;
    for (const auto& example : data.corpus())
        predictions += example.relation != Relation::Beside ? 1.0 : static_cast<double>(example.target.size());
    return {metric, baseline.value_or(usualBaseline),
            std::max(1.0, predictions / static_cast<double>(data.corpus().size()))};
}

std::string roughly(double count) {
    const double unit = std::pow(10.0, std::max(0.0, std::floor(std::log10(count)) - 1));
    return concat(std::fixed, std::setprecision(0), std::ceil(count / unit) * unit);
}

} // namespace

DropBudget budgetOf(const Workspace& data, const PruneRequest& request) {
    DropBudget budget{request.metrics.front(), *request.maxDrop};
    if (!data.info().task->classifies)
        return budget;
    const auto& labels = data.labels();
    budget.classes = labels.spellings.empty() ? data.info().labels : labels.spellings;
    budget.hasLabels = data.info().hasAnswers;
    budget.countClasses(labels.outputs);
    return budget;
}

double examplesNeeded(const Workspace& data, const DropBudget& budget, std::optional<double> baseline) {
    const double overall = scaleOf(data, budget.metric, baseline).examplesFor(budget.drop);
    const double rare = budget.rareShare;
    return rare > 0 ? std::max(overall, DropScale{budget.classMetric()}.examplesFor(budget.drop) / rare) : overall;
}

double finestDropOf(const Workspace& data, const DropBudget& budget, int selection, std::optional<double> baseline) {
    const double overall = scaleOf(data, budget.metric, baseline).finestDrop(selection);
    const double rare = budget.rareShare;
    return rare > 0 ? std::max(overall, DropScale{budget.classMetric()}.finestDrop(rare * selection)) : overall;
}

std::string forecastOf(const Workspace& data, const PruneRequest& request, const DropBudget& budget, int selection,
                       std::optional<double> baseline) {
    const auto scale = scaleOf(data, budget.metric, baseline);
    auto text =
        concat("The ", selection, " examples that decide where to stop can show a loss in ", metricTitle(budget.metric),
               " to be under about ", spellFigure(scale.finestDrop(selection), budget.metric));
    if (const double rare = budget.rareShare; rare > 0)
        text += concat(", and for rare classes (", budget.namesOf(budget.rareClasses), ") under ",
                       spellFigure(DropScale{budget.classMetric()}.finestDrop(rare * selection), budget.metric));
    const double needed = examplesNeeded(data, budget, baseline);
    if (!std::isfinite(needed))
        return text + ", at best. No number of examples can show that nothing is lost, so give a budget above 0.";
    const bool isOneFile = !request.evaluation || request.evaluation.get() == &data;
    text +=
        concat(", at best. A budget of ", *request.maxDrop, " needs a file of at least ",
               roughly(needed * (isOneFile ? 3 : 1.5)), " examples, and several times as many to remove many heads.",
               selection < needed ? " With this one no head can go: give more data, or a larger budget." : "");
    if (const double confirming = scale.examplesFor(*request.maxDrop);
        !isOneFile && static_cast<double>(request.evaluation->corpus().size()) < confirming)
        text += concat(" The set that gives the figures is too small to confirm the budget: that takes ",
                       roughly(confirming), " examples.");
    if (!budget.absentClasses.empty())
        text +=
            concat(" Nothing protects the classes that no example has: ", budget.namesOf(budget.absentClasses), '.');
    return text;
}

} // namespace headscope
