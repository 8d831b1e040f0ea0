#pragma once

#include "app/gui/state/curvebrowser.h"

#include <QElapsedTimer>

namespace headscope {

/// Tells the time of a whole pruning run, whose stages each report only their own.
class PruningClock : public QObject {
public:
    explicit PruningClock(const CurveBrowser& curves);

    /// As in "Step 2 of 3, 2 min so far, about 3 min left". Empty while nothing is pruned.
    QString describe() const;

private:
    void follow();
    QString describeRange(const PruningCurve& curve, int steps) const;
    std::optional<double> secondsLeft(const PruningCurve& curve, int steps) const;

    const CurveBrowser& m_curves;
    int m_curve = -1;
    QElapsedTimer m_clock;
    /// When the curve first had so many points, in seconds.
    std::map<int, double> m_arrivals;
};

} // namespace headscope
