#pragma once

#include "engine/jobs/stage.h"
#include "engine/prune/datasplit.h"
#include "engine/task/dropbudget.h"

namespace headscope {

class PairedRuns;

/// Splits a pruning's data, tests its models against the budget, and publishes them as the points of its curve.
class PointJudge {
public:
    /// Fills in the request's metrics. The request and the stage must outlive it. Throws InputError.
    PointJudge(std::shared_ptr<Workspace> data, PruneRequest& request, const Stage& stage,
               std::function<void(PruneUpdate)> publish);

    const Workspace& data() const { return *m_data; }
    const SplitSets& sets() const { return m_sets; }
    /// Checks the labels, settles the budget, and publishes the split. It comes before the rest.
    Steps start();
    /// False if the selection examples are too few for any model to pass.
    bool canResolve() const { return m_canResolve; }
    /// Without a largest drop every mask passes. With one, the point gets its figure on the selection examples.
    Steps test(const HeadMask& mask, PrunePoint& point, bool& passes);
    /// Measures the masks on the reporting examples. The first is the point's, and others are further random orders.
    Steps publish(const std::vector<HeadMask>& masks, PruneUpdate& update);
    /// The last that was published, or that an earlier run had reached.
    const HeadMask& current() const { return m_current; }
    /// Of the last that was published.
    const std::optional<Speed>& currentSpeed() const { return m_currentSpeed; }
    void adopt(const HeadMask& finished) { m_current = finished; }
    void note(std::string text) const { m_publish({.split = m_sets.summary, .note = std::move(text)}); }

private:
    /// One mask against the original model, example by example.
    struct MeasuredPairs {
        std::vector<Evaluation> results;
        /// Keeps the outcomes alive.
        std::shared_ptr<PairedRuns> runs;
        std::vector<OutcomePair> pairs;
    };

    void requireMetrics(const Workspace& set, const std::vector<Metric>& metrics) const;
    Steps settleBudget();
    Steps measurePairs(const std::shared_ptr<Workspace>& set, const HeadMask& mask, MeasuredPairs& measured);
    Steps measure(const std::shared_ptr<Workspace>& set, const std::vector<HeadMask>& masks,
                  const std::vector<Metric>& metrics, std::vector<Evaluation>& results) const;
    Headline headlineOf(const PrunePoint& point, const std::vector<OutcomePair>& pairs) const;
    std::string whatWasDone(const PrunePoint& point) const;
    Judgement judgeFigures(const std::vector<OutcomePair>& pairs, const Estimate& estimate) const;

    std::shared_ptr<Workspace> m_data;
    PruneRequest& m_request;
    const Stage& m_stage;
    std::function<void(PruneUpdate)> m_publish;
    SplitSets m_sets;
    HeadMask m_current;
    std::optional<Speed> m_currentSpeed;
    int m_points;
    DropBudget m_budget;
    DropBudget m_selectionBudget;
    bool m_doExamplesFlatter = false;
    bool m_canResolve = true;
    std::string m_labelWarning;
};

} // namespace headscope
