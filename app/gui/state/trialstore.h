#pragma once

#include "app/gui/state/trialplan.h"
#include "app/gui/state/workbench.h"

#include <QTimer>

namespace headscope {

/// Runs the plans of the Ablation and Compare tabs one after another, and keeps every trial while its test set is open.
class TrialStore : public QObject {
    Q_OBJECT

public:
    TrialStore(Workbench& workbench, QObject* parent);

    /// Of the plan's heads that are done, on one of the plan's slices or on all its examples.
    HeadEstimates estimates(const TrialPlan& plan, std::optional<int> slice = {}) const;
    /// The plan with only the heads that are not done.
    TrialPlan remainderOf(TrialPlan plan) const;

    void start(const TrialPlan& plan);
    void stop(const TrialPlan& plan);
    /// Running, or waiting for its turn.
    bool isStarted(const TrialPlan& plan) const;

    /// How long what is left of these plans would take, in words. The first call sets the engine to find out, and
    /// changed() follows. Only the latest call's plans are timed.
    QString describeTime(const std::vector<TrialPlan>& plans);

    /// The sample size that both tabs show, so that each finds the other's results.
    int sample() const { return m_sample; }
    void setSample(int size);

signals:
    void changed();
    void sampleChanged();
    void finished(const headscope::TrialPlan& plan);

private:
    struct Record {
        /// Without heads.
        TrialPlan plan;
        std::map<HeadId, Evaluation> trials;
        /// As a study had it.
        std::string askedHeads;
    };
    struct Timing {
        TrialPlan remainder;
        /// None if timing it failed or was cancelled.
        std::optional<double> seconds;
    };

    std::map<HeadId, const Evaluation*> trialsOf(const TrialPlan& plan) const;
    void runFirst();
    void keep(const TrialPlan& plan, HeadId head, const Evaluation& evaluation);
    void onRunEnded();
    void timeNext();
    void offerToWorkbench(const TrialPlan& plan, const Evaluation& evaluation);
    void followWorkbench();

    Workbench& m_workbench;
    std::list<Record> m_records;
    /// The first is running.
    std::list<TrialPlan> m_queue;
    std::list<Timing> m_timings;
    std::vector<TrialPlan> m_untimed;
    int m_sample = 0;
    RequestChannel& m_running;
    RequestChannel& m_timing;
    QTimer m_changeDelay;
    QTimer m_timingDelay;
};

} // namespace headscope
