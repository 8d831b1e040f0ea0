#pragma once

#include "engine/core/speed.h"
#include "engine/jobs/stage.h"
#include "engine/task/timing/timedrun.h"

namespace headscope {

class Workspace;

/// Times models on one batch, for as many runs as a steady figure takes.
class Stopwatch {
public:
    /// What `work` leaves open comes from the set's examples. The stage must outlive it. Throws InputError if the batch
    /// does not fit in memory.
    Stopwatch(const Workspace& set, TimedWork work, const Stage& stage);

    const TimedWork& work() const { return m_work; }
    /// The fastest of a few runs, which other programs have disturbed least.
    Steps timeAlone(const Model& model, double& seconds) const;
    /// Sets all but the footprint.
    Steps timePaired(const Model& pruned, const Model& original, Speed& speed) const;

private:
    Steps runOnce(const Model& model, std::vector<double>& seconds) const;

    TimedWork m_work;
    Workload m_workload;
    const Stage& m_stage;
};

} // namespace headscope
