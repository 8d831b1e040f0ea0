#pragma once

#include "app/gui/state/workbench.h"

namespace headscope {

/// The files of the model and of both test sets.
QStringList inputsOf(const Workbench& workbench);
/// What a mean or a resample draws on.
TextSet referenceTextsOf(const Workbench& workbench, const Ablation& ablation);
/// Of one open set with the other.
Overlap overlapOfSets(const Workbench& workbench, const WorkspaceHandle& set);
/// Why figures on `set` under this ablation do not count as held out from the other open set; empty if they do.
QString whyNotHeldOut(const Workbench& workbench, const WorkspaceHandle& set, const Ablation& ablation);
/// The model, its task, the test set and the device in one line.
QString describeWorkspace(const WorkspaceInfo& info);

} // namespace headscope
