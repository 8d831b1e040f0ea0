#pragma once

#include "app/gui/calibrationchoice.h"
#include "app/gui/curvestore.h"
#include "app/gui/headlocks.h"
#include "app/gui/latencystore.h"
#include "app/gui/refitter.h"
#include "app/gui/weightbudget.h"

namespace headscope {

/// The workbench's parts for pruning. None has a widget.
struct Pruning {
    explicit Pruning(Workbench& workbench)
        : locks(workbench), calibration(workbench), budget(workbench), refitter(workbench, calibration),
          curves(workbench, calibration, budget, refitter), latencies(workbench, curves, refitter) {}

    HeadLocks locks;
    CalibrationChoice calibration;
    WeightBudget budget;
    Refitter refitter;
    CurveStore curves;
    LatencyStore latencies;
};

} // namespace headscope
