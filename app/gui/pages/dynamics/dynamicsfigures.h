#pragma once

#include "engine/analyses/dynamics/dynamicsjob.h"
#include "engine/train/training.h"
#include "widgets/plots/curveplot.h"

/// The pruning curves of a run's checkpoints as a plot.
namespace headscope {

/// A curve's id is its index, and so is a point's. That point is ringed.
CurvePlot::Content dynamicsContent(const std::vector<CheckpointCurve>& curves, int curve, int point);

/// As in "epoch 3, 29 of 72 heads removed: BLEU 24.10 (...)".
QString describe(const CheckpointCurve& curve, const Evaluation& point);

} // namespace headscope
