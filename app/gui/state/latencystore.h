#pragma once

#include "app/gui/state/gatestore.h"

namespace headscope {

/// Times the points of the shown curves on request, whenever nothing is being pruned or trained, and keeps the timings
/// while the model is open.
class LatencyStore : public QObject {
    Q_OBJECT

public:
    struct Workload {
        int batchSize = 16;
        int length = 128;
        auto operator<=>(const Workload&) const = default;
    };

    LatencyStore(Workbench& workbench, const CurveStore& curves, const Refitter& refitter, const GateStore& gates);

    /// Its length starts as that of the open data.
    const Workload& workload() const { return m_workload; }
    /// Stops measuring.
    void setWorkload(Workload workload);
    /// Under the current workload, if it has been timed. Its times are on the scale of the original model's point.
    std::optional<Speed> speedOf(const HeadMask& mask) const;
    /// The shown points' heads that have no timing, each set once.
    std::vector<HeadMask> untimed() const;

    /// Times those, or all anew if there are none.
    void measure();
    void stop();
    bool isMeasuring() const { return m_channel.isRunning(); }
    bool isWaiting() const { return m_isWaiting; }

signals:
    void changed();

private:
    void takeTurns();

    Workbench& m_workbench;
    const CurveStore& m_curves;
    const Refitter& m_refitter;
    const GateStore& m_gates;
    RequestChannel& m_channel;
    Workload m_workload;
    /// Refitted weights have the shapes of the original ones, and so their speed.
    std::map<std::pair<Workload, std::set<HeadId>>, Speed> m_speeds;
    bool m_isWaiting = false;
};

} // namespace headscope
