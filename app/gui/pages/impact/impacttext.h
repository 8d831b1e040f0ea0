#pragma once

#include "engine/core/workspaceinfo.h"

#include <QString>

namespace headscope {

/// As in "nats, lower is better". Empty for a metric that needs no word.
QString unitOf(Metric metric);
/// What keeps the metric from being a plain measure of quality on this set, if anything does.
QString caveatOn(Metric metric, const WorkspaceInfo& info);
/// The original's figure, the other metrics and the outputs' health: a line each.
QString describeDetails(const Evaluation& evaluation, Task task);

} // namespace headscope
