#pragma once

#include "app/gui/state/desk.h"
#include "widgets/plots/curveplot.h"

/// The shown pruning curves as plots and as numbers. All of these need an open workspace.
namespace headscope {

enum class CurveAxis { HeadsRemoved, Latency };

/// Once a curve is a search for speed, that takes the place of the heads removed.
bool showsSpeedUp(const Desk& desk);
CurvePlot::Content curveContent(const Desk& desk, CurveAxis axis);
/// Why the curves are not final; empty if they are.
QString curveCaveat(const Desk& desk, CurveAxis axis);
/// The plot's drawing, with its lines of text and its numbers. Empty while it has no point.
Figure curveFigure(const Desk& desk, CurveAxis axis, CurvePlot& plot);

} // namespace headscope
