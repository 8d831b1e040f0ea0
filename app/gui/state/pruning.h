#pragma once

#include "app/gui/state/calibrationchoice.h"
#include "app/gui/state/curvestore.h"
#include "app/gui/state/gatestore.h"
#include "app/gui/state/headlocks.h"
#include "app/gui/state/latencystore.h"
#include "app/gui/state/refitter.h"
#include "app/gui/state/weightbudget.h"

namespace headscope {

/// The workbench's parts for pruning. None has a widget.
struct Pruning {
    explicit Pruning(Workbench& workbench)
        : locks(workbench), calibration(workbench), budget(workbench), refitter(workbench, calibration),
          curves(workbench, calibration, budget, refitter), gates(workbench, calibration, curves),
          latencies(workbench, curves, refitter, gates) {}

    HeadLocks locks;
    CalibrationChoice calibration;
    WeightBudget budget;
    Refitter refitter;
    CurveStore curves;
    GateStore gates;
    LatencyStore latencies;
};

} // namespace headscope
