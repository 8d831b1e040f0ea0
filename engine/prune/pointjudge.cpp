#include "engine/prune/pointjudge.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/wording.h"
#include "engine/model/footprint.h"
#include "engine/probe/trialsjob.h"
#include "engine/prune/forecast.h"
#include "engine/prune/labelcheck.h"
#include "engine/prune/pruner.h"
#include "engine/task/pairedruns.h"
#include "engine/task/workspace.h"

#include <iomanip>

namespace headscope {
namespace {

std::string capitalised(std::string text) {
    text.front() = static_cast<char>(std::toupper(text.front()));
    return text;
}

} // namespace

PointJudge::PointJudge(std::shared_ptr<Workspace> data, PruneRequest& request, const Stage& stage,
                       std::function<void(PruneUpdate)> publish)
    : m_data(std::move(data)), m_request(request), m_stage(stage), m_publish(std::move(publish)),
      m_points(static_cast<int>(request.finished.size())) {
    m_data->requireData();
    const auto& reporting = m_request.evaluation ? *m_request.evaluation : *m_data;
    if (m_request.metrics.empty())
        m_request.metrics = reporting.info().metricsAlongWith(reporting.info().usualMetrics().front());
    requireMetrics(reporting, m_request.metrics);
    if (const auto own = m_data->info().task->name, measured = reporting.info().task->name;
        m_request.maxDrop && own != measured)
        throw InputError("A budget is checked on the calibration set (", own, ") and reported on the other (", measured,
                         "), so both must be of one task. Give such data, or a share to remove (--remove).");
    if (m_request.maxDrop)
        requireMetrics(*m_data, {m_request.metrics.front()});
    m_sets = splitData(m_data, m_request);
}

void PointJudge::requireMetrics(const Workspace& set, const std::vector<Metric>& metrics) const {
    try {
        runOptionsFor(metrics, m_request.decoding, set);
    } catch (const InputError& error) {
        throw InputError(set.info().request.data.path.string(), ": ", error.what());
    }
}

Steps PointJudge::start() {
    if (m_request.makesModel) {
        co_yield requireSoundLabels(m_data, m_stage, m_labelWarning);
        co_yield requireSoundLabels(m_request.evaluation, m_stage, m_labelWarning);
    }
    if (m_request.maxDrop)
        co_yield settleBudget();
    m_publish({m_sets.summary});
}

Steps PointJudge::settleBudget() {
    m_budget = budgetOf(*m_data, m_request);
    m_budget.doubtsLabels = !m_labelWarning.empty();
    MeasuredPairs original;
    co_yield measurePairs(m_sets.selection, m_current, original);
    if (!m_budget.classes.empty() && !m_budget.hasLabels) {
        std::vector<int> classes(original.pairs.size());
        std::ranges::transform(original.pairs, classes.begin(),
                               [this](const OutcomePair& pair) { return m_budget.classOf(*pair.baseline); });
        m_budget.countClasses(classes);
    }
    MeasuredPairs heldOut;
    if (m_request.evaluation)
        co_yield measurePairs(m_sets.summary.reportingSet, m_current, heldOut);
    m_selectionBudget = m_budget;
    m_doExamplesFlatter = seemToFlatter(m_budget, original.pairs, heldOut.pairs);
    if (m_doExamplesFlatter) {
        m_selectionBudget.drop *= shareForFlatteringExamples;
        m_sets.summary.description +=
            " The examples that decide where to stop are easier for the model than the held-out ones, as if it was "
            "trained on them. To be safe, they may lose only two thirds of the budget.";
    }
    const double baseline = headscope::measure(m_budget.metric, original.pairs).baseline;
    m_sets.summary.forecast = forecastOf(*m_data, m_request, m_selectionBudget, m_sets.summary.selection, baseline);
    // They bear on the verdict, and no stop could protect them.
    m_selectionBudget.absentClasses.clear();
    // If not even the unchanged model passes, another could only by luck.
    m_canResolve = judgeBudget(m_selectionBudget, original.pairs).verdict == Verdict::Met;
}

Steps PointJudge::test(const HeadMask& mask, PrunePoint& point, bool& passes) {
    passes = true;
    if (!m_request.maxDrop)
        co_return;
    MeasuredPairs measured;
    co_yield measurePairs(m_sets.selection, mask, measured);
    passes = mask.isEmpty() || judgeBudget(m_selectionBudget, measured.pairs).verdict == Verdict::Met;
    point.selection = measured.results.front().estimates.front();
}

Steps PointJudge::publish(const std::vector<HeadMask>& masks, PruneUpdate& update) {
    std::vector<Evaluation> results;
    co_yield measure(m_sets.summary.reportingSet, masks, m_request.metrics, results);
    MeasuredPairs measured;
    if (m_request.maxDrop || m_sets.summary.reportingSet->info().task->classifies)
        co_yield measurePairs(m_sets.summary.reportingSet, masks.front(), measured);
    auto& point = *update.point;
    point.evaluation = results.front();
    point.evaluation.labelWarning = m_labelWarning;
    point.cut = masks.front().cut();
    point.headline = headlineOf(point, measured.pairs);
    for (std::size_t metric = 0; m_request.method == PruneMethod::Random && metric < m_request.metrics.size();
         ++metric) {
        std::vector<Estimate> draws;
        draws.reserve(results.size());
        for (const auto& result : results)
            draws.push_back(result.estimates[metric]);
        point.overSeeds.push_back(compareWithRandom(draws.front(), draws));
    }
    m_current = masks.front();
    m_currentSpeed = point.speed;
    update.split = m_sets.summary;
    update.index = m_points++;
    m_publish(std::move(update));
}

/// In what any budget needs. The job computes them, and the runs then find them in the workspace.
Steps PointJudge::measurePairs(const std::shared_ptr<Workspace>& set, const HeadMask& mask, MeasuredPairs& measured) {
    const auto metrics = !m_request.maxDrop       ? m_request.metrics
                         : set->info().hasAnswers ? m_budget.metrics()
                                                  : std::vector(1, m_budget.metric);
    const std::vector masks(1, mask);
    co_yield measure(set, masks, metrics, measured.results);
    const PairedRuns::Options options{.mask = mask, .run = runOptionsFor(metrics, m_request.decoding, *set)};
    measured.runs = std::make_shared<PairedRuns>(*set, options);
    for (const auto& [index, pair] : measured.runs->pairsByIndex())
        measured.pairs.push_back(pair);
}

Steps PointJudge::measure(const std::shared_ptr<Workspace>& set, const std::vector<HeadMask>& masks,
                          const std::vector<Metric>& metrics, std::vector<Evaluation>& results) const {
    const auto keep = [&results](Trial trial) { results.push_back(std::move(trial.evaluation)); };
    const auto job =
        createTrialsJob(set, {"Measuring", masks, {}, metrics, m_request.decoding}, {keep, m_stage.progress});
    co_yield stepsOf(*job, m_stage);
}

std::string PointJudge::whatWasDone(const PrunePoint& point) const {
    auto text = "without " + spellCut(point.cut, m_data->info());
    if (const auto& speed = point.speed; speed && !point.mask().isEmpty()) {
        const double arithmetic = operationsAfter({}, *m_data->model(), speed->length) / speed->footprint.operations;
        const auto twoPlaces = [](double factor) { return concat(std::fixed, std::setprecision(2), factor); };
        const auto timed = concat(twoPlaces(speed->speedUp), " times the speed (batches of ", speed->batchSize, " at ",
                                  speed->length, speed->length == 1 ? " token" : " tokens", "), ");
        text = concat(m_request.countsOperations ? concat("with ", twoPlaces(arithmetic), " times less arithmetic and ")
                                                 : "",
                      "at ", timed, text);
    }
    return point.distillation
               ? concat(text, ", after ", spellCount(point.distillation->steps), " steps of distillation")
               : text;
}

Headline PointJudge::headlineOf(const PrunePoint& point, const std::vector<OutcomePair>& pairs) const {
    const auto& evaluation = point.evaluation;
    const auto& estimate = evaluation.estimates.front();
    const auto* unchanged =
        m_request.aimsAtSpeed() ? "Unproven: nothing is removed, since " : "Unproven: no head is removed, since ";
    if (evaluation.mask.isEmpty() && m_request.maxDrop && m_budget.allowsAScoreOfZero(estimate.baseline))
        return {concat(unchanged, "the model's whole ", metricTitle(estimate.metric), " is ",
                       spellFigure(estimate.baseline, estimate.metric), ", and a budget of ", m_budget.drop,
                       " would let it fall to 0. Ask for a smaller drop, in the same units."),
                Verdict::Unproven};
    if (evaluation.mask.isEmpty() && m_request.maxDrop)
        return {concat(unchanged, m_sets.summary.selection, " examples have shown no step to lose at most ",
                       m_budget.drop, " in ", metricTitle(estimate.metric), '.'),
                Verdict::Unproven};
    const auto file = m_sets.summary.reportingSet->info().request.data.path.filename().string();
    // Heads that are named may have been picked with these figures in sight.
    const auto figures =
        concat(whatWasDone(point), ", ",
               spellFromTo(estimate, evaluation.total, file, m_request.off.empty() && m_request.locked.empty()));
    if (!m_request.maxDrop)
        return {concat(capitalised(figures), ' ', spellChange(estimate), '.',
                       hasCollapsed(pairs) ? " The model now gives every example the same answer." : "")};
    const auto [verdict, reason] = judgeFigures(pairs, estimate);
    return {concat(capitalised(std::string(verdictName(verdict))), ": ", figures, ", ", reason, '.'), verdict,
            concat("Budget of ", m_budget.drop, " on ", excerpt(file), ": ", verdictName(verdict))};
}

Judgement PointJudge::judgeFigures(const std::vector<OutcomePair>& pairs, const Estimate& estimate) const {
    auto budget = m_budget;
    if (const auto& set = m_request.evaluation; set && (set->info().hasAnswers || budget.hasLabels)) {
        budget = budgetOf(*set, m_request);
        budget.doubtsLabels = m_budget.doubtsLabels && budget.hasLabels;
    }
    auto judgement = judgeBudget(budget, pairs, estimate.interval);
    if (judgement.verdict != Verdict::Met || !m_doExamplesFlatter || !m_sets.summary.isOneFile)
        return judgement;
    budget.drop = m_selectionBudget.drop;
    if (judgeBudget(budget, pairs).verdict != Verdict::Met)
        judgement.verdict = Verdict::Unproven;
    judgement.reason += ". But these examples may have trained the model, and new ones would lose more: confirm "
                        "on a set that it has never seen";
    return judgement;
}

} // namespace headscope
