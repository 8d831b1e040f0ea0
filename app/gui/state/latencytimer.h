#pragma once

#include "app/gui/state/curvebrowser.h"
#include "engine/analyses/speed/speed.h"

namespace headscope {

/// Has the points of the shown curves timed on request, whenever nothing is being pruned or trained, and finds their
/// timings in the study.
class LatencyTimer : public QObject {
    Q_OBJECT

public:
    struct Workload {
        int batchSize = 16;
        int length = 128;
    };

    LatencyTimer(Document& document, Runner& runner, const CurveBrowser& curves, const Refitter& refitter);

    /// Its length starts as that of the open data.
    const Workload& workload() const { return m_workload; }
    /// Stops measuring.
    void setWorkload(Workload workload);

    /// These two are of the current workload. Times are on the scale of the original model's point.
    SpeedAnalysis question(const HeadMask& mask) const;
    std::optional<Speed> speedOf(const HeadMask& mask) const;
    /// A search for speed has timed its own points, on its own batch.
    std::optional<Speed> speedOf(const CurvePoint& point) const;
    /// The shown points' heads that have no timing, each set once.
    std::vector<HeadMask> untimed() const;

    /// Times those, or all anew if there are none.
    void measure();
    void stop();
    bool isMeasuring() const { return !m_runner.queueOf(SpeedAnalysis::description).empty(); }
    bool isWaiting() const { return m_isWaiting; }

signals:
    void changed();

private:
    /// A search for speed has timed the original beside each of its points.
    std::optional<Speed> originalInSearch() const;
    void takeTurns();

    Document& m_document;
    Runner& m_runner;
    const CurveBrowser& m_curves;
    const Refitter& m_refitter;
    Workload m_workload;
    bool m_isWaiting = false;
};

} // namespace headscope
