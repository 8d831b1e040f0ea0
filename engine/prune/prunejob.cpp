#include "engine/prune/prunejob.h"

#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/core/shuffle.h"
#include "engine/core/strings.h"
#include "engine/probe/trialsjob.h"
#include "engine/prune/datasplit.h"
#include "engine/prune/forecast.h"
#include "engine/prune/labelcheck.h"
#include "engine/prune/pruner.h"
#include "engine/prune/stagedjob.h"
#include "engine/task/pairedruns.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

/// `mask` with the first of `heads` off too, until it has `count`.
HeadMask grownTo(int count, const HeadMask& mask, const std::vector<HeadId>& heads) {
    auto grown = mask.withOriginalWeights();
    for (auto head = heads.begin(); grown.count() < count; ++head)
        grown.setOff(*head);
    return grown;
}

/// One mask against the original model, example by example.
struct MeasuredPairs {
    std::vector<Evaluation> results;
    /// Keeps the outcomes alive.
    std::unique_ptr<PairedRuns> runs;
    std::vector<OutcomePair> pairs;

    /// Of a mask that has just been measured.
    void read(Workspace& set, const HeadMask& mask, const RunOptions& options) {
        runs = std::make_unique<PairedRuns>(set, PairedRuns::Options{.mask = mask, .run = options});
        pairs.clear();
        for (const auto& [index, pair] : runs->pairsByIndex())
            pairs.push_back(pair);
    }
};

class PruneJob : public StagedJob {
public:
    PruneJob(std::shared_ptr<Workspace> data, PruneRequest request, Listener<PruneUpdate> listener)
        : StagedJob([this](const Progress& progress) { report(progress); }), m_data(std::move(data)),
          m_request(std::move(request)), m_listener(std::move(listener)) {}

private:
    Steps& steps() override { return m_steps; }
    std::string outOfMemoryMessage() const override {
        return concat(
            "The device ", m_data->info().device,
            " ran out of memory while pruning. Calibrate on fewer examples (--calibration-size), or free some.");
    }

    /// With a largest drop this is a fixed sequence of tests: it ends at the first that fails, so the chance to end
    /// past the budget is that of one test, and of one more for the quarters of the last step.
    Steps run() {
        start();
        if (m_request.makesModel) {
            co_yield requireSoundLabels(m_data, m_stage, m_labelWarning);
            co_yield requireSoundLabels(m_request.evaluation, m_stage, m_labelWarning);
        }
        if (m_request.maxDrop)
            co_yield settleBudget();
        m_listener.result({m_sets.summary});
        if (m_request.finished.empty())
            co_yield tryMask(m_current);
        for (std::size_t step = 0; step < m_counts.size() && m_canResolve; ++step) {
            const int count = m_counts[step];
            if (step + 1 < m_request.finished.size()) {
                co_yield adoptFinished(step + 1);
                continue;
            }
            auto heads = candidates();
            if (const int more = count - m_current.count(); count > std::ssize(m_request.off))
                co_yield m_pruner->rank(m_current, more, heads);
            else
                heads.assign(m_request.off.begin(), m_request.off.end());
            co_yield tryCount(count, heads);
            if (m_current.count() < count) {
                co_yield narrowDown(count, heads);
                break;
            }
        }
        if (m_current.count() < std::ssize(m_request.off))
            throw InputError("The heads that are off cannot be shown to keep to the largest drop by themselves. ",
                             m_sets.summary.forecast);
    }

    void start() {
        m_counts = plannedCounts(m_request, m_data->info().layout);
        m_data->requireData();
        const auto& reporting = m_request.evaluation ? *m_request.evaluation : *m_data;
        if (m_request.metrics.empty())
            m_request.metrics = reporting.info().metricsAlongWith(reporting.info().usualMetrics().front());
        requireMetrics(reporting, m_request.metrics);
        if (const auto own = m_data->info().task->name, measured = reporting.info().task->name;
            m_request.maxDrop && own != measured)
            throw InputError("A budget is checked on the calibration set (", own, ") and reported on the other (",
                             measured,
                             "), so both must be of one task. Give such data, or a share to remove (--remove).");
        if (m_request.maxDrop)
            requireMetrics(*m_data, {m_request.metrics.front()});
        m_sets = splitData(m_data, m_request);
        if (m_request.method == PruneMethod::Refit)
            m_pruner = createRefitPruner(m_sets.calibration, m_stage);
        else if (m_request.method == PruneMethod::Random)
            m_pruner = createRandomPruner(randomOrder(0));
        else
            m_pruner = createImportancePruner(m_sets.calibration, m_request.method == PruneMethod::Iterative, m_stage);
    }

    Steps settleBudget() {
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
            m_sets.summary.description += " The model finds these examples so easy that they may have trained it, and "
                                          "flatter it, so the stop allows them two thirds of the budget.";
        }
        const double baseline = measure(m_budget.metric, original.pairs).baseline;
        m_sets.summary.forecast = forecastOf(*m_data, m_request, m_selectionBudget, m_sets.summary.selection, baseline);
        // They bear on the verdict, and no stop could protect them.
        m_selectionBudget.absentClasses.clear();
        // If not even the unchanged model passes, another could only by luck.
        m_canResolve = judgeBudget(m_selectionBudget, original.pairs).verdict == Verdict::Met;
    }

    Steps adoptFinished(std::size_t index) {
        auto mask = m_request.finished[index];
        if (mask.count() > std::ssize(m_request.off))
            co_yield m_pruner->passOver(m_current);
        if (index + 1 == m_request.finished.size() && !mask.weights())
            co_yield m_pruner->compensate(mask);
        m_current = mask;
    }

    void requireMetrics(const Workspace& set, const std::vector<Metric>& metrics) const {
        try {
            runOptionsFor(metrics, m_request.decoding, set);
        } catch (const InputError& error) {
            throw InputError(set.info().request.data.path.string(), ": ", error.what());
        }
    }

    std::vector<HeadId> candidates() const {
        auto heads = removableHeads(m_request, m_data->info().layout);
        std::erase_if(heads, [this](HeadId head) { return m_current.isOff(head); });
        return heads;
    }

    /// Those that are off come first.
    std::vector<HeadId> randomOrder(int number) const {
        const auto heads = removableHeads(m_request, m_data->info().layout);
        std::vector<HeadId> order(m_request.off.begin(), m_request.off.end());
        for (const int index :
             shuffledIndices(static_cast<int>(heads.size()), scrambled(m_data->info().request.seed) + number))
            order.push_back(heads[index]);
        return order;
    }

    Steps narrowDown(int tooMany, const std::vector<HeadId>& heads) {
        const auto counts = countsWithin(m_current.count(), tooMany);
        for (std::size_t index = 0; index < counts.size() && m_current.count() >= std::ssize(m_request.off); ++index) {
            co_yield tryCount(counts[index], heads);
            if (m_current.count() < counts[index])
                break;
        }
    }

    Steps tryCount(int count, const std::vector<HeadId>& heads) {
        auto mask = grownTo(count, m_current, heads);
        co_yield m_pruner->compensate(mask);
        co_yield tryMask(mask);
    }

    /// If it passes, it becomes the current mask, and a point of the curve.
    Steps tryMask(const HeadMask& mask) {
        PrunePoint point;
        MeasuredPairs measured;
        if (m_request.maxDrop) {
            co_yield measurePairs(m_sets.selection, mask, measured);
            if (!mask.isEmpty() && judgeBudget(m_selectionBudget, measured.pairs).verdict != Verdict::Met)
                co_return;
            point.selection = measured.results.front().estimates.front();
        }
        std::vector<Evaluation> results;
        const auto job = measuringJob(m_sets.summary.reportingSet, masksToReport(mask), m_request.metrics, results);
        co_yield stepsOf(*job, m_stage);
        if (m_request.maxDrop)
            co_yield measurePairs(m_sets.summary.reportingSet, mask, measured);
        point.headline = headlineOf(results.front(), measured.pairs);
        m_current = mask;
        publish(std::move(point), results);
    }

    /// In what the budget needs. The job computes them, and the runs then find them in the workspace.
    Steps measurePairs(const std::shared_ptr<Workspace>& set, const HeadMask& mask, MeasuredPairs& measured) {
        const auto metrics = set->info().hasAnswers ? m_budget.metrics() : std::vector(1, m_budget.metric);
        const auto job = measuringJob(set, std::vector(1, mask), metrics, measured.results);
        co_yield stepsOf(*job, m_stage);
        measured.read(*set, mask, runOptionsFor(metrics, m_request.decoding, *set));
    }

    Headline headlineOf(const Evaluation& evaluation, const std::vector<OutcomePair>& pairs) const {
        const auto& estimate = evaluation.estimates.front();
        if (evaluation.mask.isEmpty() && m_request.maxDrop && m_budget.allowsAScoreOfZero(estimate.baseline))
            return {concat("Unproven: no head is removed, since the model's whole ", metricTitle(estimate.metric),
                           " is ", spellFigure(estimate.baseline, estimate.metric), ", and a budget of ", m_budget.drop,
                           " would let it fall to 0. Ask for a smaller drop, in the same units."),
                    Verdict::Unproven};
        if (evaluation.mask.isEmpty() && m_request.maxDrop)
            return {concat("Unproven: no head is removed, since ", m_sets.summary.selection,
                           " examples have shown no step to lose at most ", m_budget.drop, " in ",
                           metricTitle(estimate.metric), '.'),
                    Verdict::Unproven};
        const auto file = m_sets.summary.reportingSet->info().request.data.path.filename().string();
        // Heads that are named may have been picked with these figures in sight.
        const auto figures =
            concat(evaluation.mask.count(), " of ", m_data->info().layout.heads().size(), " heads, ",
                   spellFromTo(estimate, evaluation.total, file, m_request.off.empty() && m_request.locked.empty()));
        if (!m_request.maxDrop)
            return {concat("Without ", figures, ' ', spellChange(estimate), '.')};
        const auto [verdict, reason] = judgeFigures(pairs, estimate);
        std::string name(verdictName(verdict));
        name.front() = static_cast<char>(std::toupper(name.front()));
        return {concat(name, ": without ", figures, ", ", reason, '.'), verdict,
                concat("Budget of ", m_budget.drop, " on ", excerpt(file), ": ", verdictName(verdict))};
    }

    Judgement judgeFigures(const std::vector<OutcomePair>& pairs, const Estimate& estimate) const {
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

    std::vector<HeadMask> masksToReport(const HeadMask& mask) const {
        std::vector<HeadMask> masks{mask};
        for (int number = 1; m_request.method == PruneMethod::Random && number < m_request.seeds; ++number)
            masks.push_back(grownTo(mask.count(), {}, randomOrder(number)));
        return masks;
    }

    std::unique_ptr<Job> measuringJob(const std::shared_ptr<Workspace>& set, std::vector<HeadMask> masks,
                                      std::vector<Metric> metrics, std::vector<Evaluation>& results) const {
        results.clear();
        const auto keep = [&results](Trial trial) { results.push_back(std::move(trial.evaluation)); };
        return createTrialsJob(set, {"Measuring", std::move(masks), {}, std::move(metrics), m_request.decoding},
                               {keep, m_stage.progress});
    }

    void publish(PrunePoint point, const std::vector<Evaluation>& results) const {
        point.evaluation = results.front();
        point.evaluation.labelWarning = m_labelWarning;
        for (std::size_t metric = 0; m_request.method == PruneMethod::Random && metric < m_request.metrics.size();
             ++metric) {
            std::vector<Estimate> draws;
            draws.reserve(results.size());
            for (const auto& result : results)
                draws.push_back(result.estimates[metric]);
            point.overSeeds.push_back(compareWithRandom(draws.front(), draws));
        }
        m_listener.result({m_sets.summary, std::move(point), m_pruner->importance()});
    }

    void report(Progress progress) const {
        // With a share of 0, the heads are given and nothing is chosen.
        if (m_request.share > 0)
            progress.activity =
                concat("Pruning (", m_current.count(), " of ", m_counts.back(), " heads): ", progress.activity);
        m_listener.progress(progress);
    }

    std::shared_ptr<Workspace> m_data;
    PruneRequest m_request;
    Listener<PruneUpdate> m_listener;
    std::vector<int> m_counts;
    SplitSets m_sets;
    std::unique_ptr<Pruner> m_pruner;
    HeadMask m_current;
    DropBudget m_budget;
    DropBudget m_selectionBudget;
    bool m_doExamplesFlatter = false;
    bool m_canResolve = true;
    std::string m_labelWarning;
    /// Last, as it refers to all the others.
    Steps m_steps = run();
};

} // namespace

std::unique_ptr<Job> createPruneJob(std::shared_ptr<Workspace> data, PruneRequest request,
                                    Listener<PruneUpdate> listener) {
    return std::make_unique<PruneJob>(std::move(data), std::move(request), std::move(listener));
}

} // namespace headscope
