#pragma once

#include "app/gui/state/runner.h"
#include "engine/analyses/sweep/sweep.h"

#include <QTimer>

namespace headscope {

/// Tells how long sweeps would take.
class TrialTimer : public QObject {
    Q_OBJECT

public:
    TrialTimer(const Document& document, Runner& runner, Activities& activities);

    /// Of what these sweeps lack, in words. The first call sets the engine to find out, and changed() follows. Only the
    /// latest call's sweeps are timed.
    QString describe(const std::vector<SweepAnalysis>& sweeps);

    /// The same for one sweep, as a number. It sets the engine to find out only if `mayTime`.
    std::optional<double> secondsFor(SweepAnalysis sweep, bool mayTime);

signals:
    void changed();

private:
    struct Timing {
        /// Of the missing heads.
        SweepAnalysis sweep;
        /// None if timing it failed or was cancelled.
        std::optional<double> seconds;
    };

    void timeNext();

    Runner& m_runner;
    RequestChannel& m_channel;
    std::list<Timing> m_timings;
    std::optional<SweepAnalysis> m_next;
    QTimer m_delay;
};

} // namespace headscope
