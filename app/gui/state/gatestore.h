#pragma once

#include "app/gui/state/curvestore.h"

#include <QElapsedTimer>
#include <QTimer>

namespace headscope {

/// Trains a plan's levels one after another, and hands each result to the pruning curves. A level always goes on from
/// its checkpoint, which is how it resumes after a stop, a crash or a restart.
class GateStore : public QObject {
    Q_OBJECT

public:
    GateStore(Workbench& workbench, const CalibrationChoice& calibration, CurveStore& curves);

    /// The runs of an earlier plan stay if this one continues() it.
    void start(GatePlan plan);
    void stop() { m_channel.cancel(); }
    /// Whether start() would keep the runs.
    bool continues(const GatePlan& plan) const;

    /// That of the runs. Null until one is started or restored, and once its data is closed.
    const GatePlan* plan() const { return m_plan ? &*m_plan : nullptr; }
    /// In the order of their last starts, so the last is the one that may be running.
    const std::vector<GateRun>& runs() const { return m_runs; }
    const GateRun* find(const GateTarget& target) const;
    bool isRunning() const { return m_channel.isRunning(); }
    /// For the running level's steps and those that wait. None until some steps have been timed.
    std::optional<double> secondsLeft() const;

    bool isApplied(const GateRun& run) const;
    /// Makes a finished level the workbench's mask.
    void apply(const GateRun& run);

signals:
    /// Steps are gathered, so that it comes a few times a second at most.
    void changed();

private:
    void runNext();
    void take(GatesUpdate update);
    void onRunEnded();
    void reload(const PruningPlan& plan, const GatesRequest& request);
    void dropClosedSets();

    Workbench& m_workbench;
    const CalibrationChoice& m_calibration;
    CurveStore& m_curves;
    RequestChannel& m_channel;
    RequestChannel& m_reloading;
    std::optional<GatePlan> m_plan;
    std::vector<GateRun> m_runs;
    std::list<GateTarget> m_queue;
    /// Only while levels that compare with it are to come.
    std::optional<HeadMask> m_control;
    QTimer m_gathering;
    QElapsedTimer m_clock;
    int m_firstTimedStep = 0;
};

} // namespace headscope
