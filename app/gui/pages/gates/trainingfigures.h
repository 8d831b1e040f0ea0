#pragma once

#include "engine/analyses/gates/gates.h"
#include "widgets/plots/curveplot.h"

/// Gates runs as plots and as numbers.
namespace headscope {

enum class TrainingPlot {
    // One level, by step.
    Loss,
    HeadsKept,
    HeldOut,
    // Voita et al.'s figures: one level's heads by layer; every level's by kind, and by role.
    ByLayer,
    ByKind,
    ByRole
};

QString titleOf(TrainingPlot plot);
/// `run` is one of theirs, or null.
CurvePlot::Content trainingContent(TrainingPlot plot, const GateAnalysis* gates, const GateRun* run);
/// A row for each point, with its curve's name.
CsvTable numbersOf(const CurvePlot::Content& content);

} // namespace headscope
