#include "engine/api/exportchecks.h"

#include "engine/export/checkpointplan.h"
#include "engine/io/stagedfolder.h"
#include "engine/model/runtime.h"
#include "engine/task/workspace.h"

namespace headscope {

void requireExportFolder(const fs::path& folder) {
    StagedFolder::requireFree(folder);
}

std::int64_t exportBytes(const WorkspaceHandle& workspace, const ExportRequest& request) {
    const auto bytes = CheckpointPlan(workspace->model(), request).folderBytes();
    releaseWorkerThreads();
    return bytes;
}

} // namespace headscope
