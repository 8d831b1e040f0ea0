#pragma once

#include "engine/prune/costtable.h"
#include "engine/prune/prunerequest.h"
#include "engine/task/timing/stopwatch.h"

namespace headscope {

/// Says what a cut saves, in what the request counts: time, arithmetic, or for a share of the heads just those.
/// Timings vary, so those that decide anything are logged, and a log that is given is followed to its end.
class SpeedMeter {
public:
    /// It times on texts like the set's. The request and the stage must outlive it.
    SpeedMeter(const Workspace& set, const PruneRequest& request, const Stage& stage, std::vector<double> log);

    bool isTimed() const { return m_request.aimsAtSpeed() && !m_request.countsOperations; }
    Steps tabulate(CostTable& table);
    /// The original's cost over the cut's.
    Steps speedUpOf(const Cut& cut, double& speedUp);
    /// The same for a mask, with a paired timing to report if the request is for speed.
    Steps measure(const HeadMask& mask, double& speedUp, std::optional<Speed>& speed);

    /// As far as it has been followed or written.
    std::vector<double> log() const { return {m_log.begin(), m_log.begin() + m_place}; }
    /// To go on from where an earlier run's log had so many entries.
    void skipTo(std::int64_t entries) { m_place = std::max(m_place, entries); }

private:
    bool isReplaying() const { return m_place < std::ssize(m_log); }
    /// The log's next entry, or else `measured`, which becomes that.
    double logged(double measured);
    double countOf(const Cut& cut) const;
    Steps costOf(const Cut& cut, double& cost);
    Steps time(const HeadMask& mask, Speed& speed) const;
    /// All layers are empty but the sublayers of that kind, which keep that share, rounded up.
    Cut cutKeeping(BranchId kind, double share, double& size) const;

    std::shared_ptr<const Model> m_model;
    const PruneRequest& m_request;
    const Stage& m_stage;
    Stopwatch m_stopwatch;
    std::vector<double> m_log;
    std::int64_t m_place = 0;
};

} // namespace headscope
