#pragma once

#include "app/gui/state/replay.h"
#include "app/gui/state/trialplan.h"
#include "engine/analyses/dynamics/dynamicsjob.h"

/// The command lines that compute the window's results again.
namespace headscope {

Replay evaluationCommand(const Workbench& workbench, const WorkspaceHandle& set, const HeadMask& mask, Metric metric);
/// The impact card's figure, and the second set's if it has been confirmed.
QString impactCommand(const Workbench& workbench);
Replay scoresCommand(const Workbench& workbench, const WorkspaceHandle& set, const ScoreMap& map, bool isRaw);
Replay trialsCommand(const Workbench& workbench, const TrialPlan& plan);
QString rolesCommand(const Workbench& workbench, const RoleRequest& request);
QString attentionCommand(const Workbench& workbench, const InspectionRequest& request, const QStringList& options);
QString pruningCommand(const PruningCurve& curve);
QString benchCommand(const Workbench& workbench, const HeadMask& mask, int batchSize, int length);
QString gatesCommand(const GatePlan& plan);
QString dynamicsCommand(const DynamicsRequest& request);

} // namespace headscope
