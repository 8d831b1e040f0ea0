#pragma once

#include "app/gui/state/curvebrowser.h"

#include <QElapsedTimer>

namespace headscope {

/// When a curve first had so many points, in seconds from the start of its run.
using PointArrivals = std::map<int, double>;

struct TimeLeft {
    double seconds = 0;
    /// The step in hand is the first or the slowest, so there is no telling how much more it will be.
    bool isLeast = false;
};

/// Nothing before the first point.
std::optional<TimeLeft> timeLeftOf(const PruneRequest& request, int steps, const PointArrivals& arrivals, double now);

/// Tells the time of a whole pruning run, whose stages each report only their own.
class PruningClock : public QObject {
public:
    explicit PruningClock(const CurveBrowser& curves);

    /// As in "Step 2 of 3, 2 min so far, about 3 min left". Empty while nothing is pruned.
    QString describe() const;

private:
    void follow();

    const CurveBrowser& m_curves;
    int m_curve = -1;
    QElapsedTimer m_clock;
    PointArrivals m_arrivals;
};

} // namespace headscope
