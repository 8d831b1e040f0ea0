#include "engine/prune/prunejob.h"

#include "engine/analysis/trialsjob.h"
#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/core/shuffle.h"
#include "engine/prune/datasplit.h"
#include "engine/prune/pruner.h"
#include "engine/prune/stagedjob.h"
#include "engine/task/pairedruns.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

/// A step that loses too much is halved so many times.
constexpr int mostHalvings = 3;

/// `mask` with the first of `heads` off too, until it has `count`.
HeadMask grownTo(int count, const HeadMask& mask, const std::vector<HeadId>& heads) {
    auto grown = mask.withOriginalWeights();
    for (auto head = heads.begin(); grown.count() < count; ++head)
        grown.setOff(*head);
    return grown;
}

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

    Steps run() {
        start();
        co_yield tryMask(m_current);
        for (const int count : m_counts) {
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
    }

    void start() {
        m_counts = plannedCounts(m_request, m_data->info().layout);
        m_sets = splitData(m_data, m_request);
        const auto& reporting = m_sets.summary.reportingSet;
        if (m_request.metrics.empty())
            m_request.metrics = reporting->info().metricsAlongWith(reporting->info().usualMetrics().front());
        requireMetrics(*reporting, m_request.metrics);
        if (m_sets.selection)
            requireMetrics(*m_sets.selection, {m_request.metrics.front()});
        if (m_request.method == PruneMethod::Refit)
            m_pruner = createRefitPruner(m_sets.calibration, m_stage);
        else if (m_request.method == PruneMethod::Random)
            m_pruner = createRandomPruner(randomOrder(0));
        else
            m_pruner = createImportancePruner(m_sets.calibration, m_request.method == PruneMethod::Iterative, m_stage);
        m_listener.result({m_sets.summary});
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

    /// Looks between the current mask and `tooMany` heads for the most that are within the largest drop.
    Steps narrowDown(int tooMany, const std::vector<HeadId>& heads) {
        if (m_current.count() < std::ssize(m_request.off))
            throw InputError("The heads that are off lose more than the largest drop by themselves.");
        for (int halving = 0; halving < mostHalvings && tooMany - m_current.count() > 1; ++halving) {
            const int middle = (m_current.count() + tooMany) / 2;
            co_yield tryCount(middle, heads);
            if (m_current.count() < middle)
                tooMany = middle;
        }
    }

    Steps tryCount(int count, const std::vector<HeadId>& heads) {
        auto mask = grownTo(count, m_current, heads);
        co_yield m_pruner->compensate(mask);
        co_yield tryMask(mask);
    }

    /// Unless it loses too much, it becomes the current mask, and a point of the curve.
    Steps tryMask(const HeadMask& mask) {
        PrunePoint point;
        std::vector<Evaluation> results;
        if (m_sets.selection) {
            const auto job = measuringJob(m_sets.selection, {mask}, {m_request.metrics.front()}, results);
            co_yield stepsOf(*job, m_stage);
            point.selection = results.front().estimates.at(0);
            const double gain = point.selection->change();
            // Accuracy's changes are fractions that rounding can take just past the limit.
            if ((isLowerBetter(point.selection->metric) ? gain : -gain) > *m_request.maxDrop + 1e-9)
                co_return;
        }
        const auto job = measuringJob(m_sets.summary.reportingSet, masksToReport(mask), m_request.metrics, results);
        co_yield stepsOf(*job, m_stage);
        m_current = mask;
        publish(std::move(point), results);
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
    /// Last, as it refers to all the others.
    Steps m_steps = run();
};

} // namespace

std::unique_ptr<Job> createPruneJob(std::shared_ptr<Workspace> data, PruneRequest request,
                                    Listener<PruneUpdate> listener) {
    return std::make_unique<PruneJob>(std::move(data), std::move(request), std::move(listener));
}

} // namespace headscope
