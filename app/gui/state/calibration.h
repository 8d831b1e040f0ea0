#pragma once

#include "engine/analyses/prune/pruningcurve.h"
#include "engine/study/study.h"

namespace headscope {

/// Which sets pruning and refitting can calibrate and report on, the default first. Two sets from one file would
/// share examples, so that is split.
std::vector<PruningData> pruningChoicesOf(const Study& study);
/// The study's, if the reporting set has what it takes.
Metric pruningMetricOf(const Study& study);
/// For the default method, with the study's choice of data, metric and search.
PruningPlan pruningPlanOf(const Study& study);

} // namespace headscope
