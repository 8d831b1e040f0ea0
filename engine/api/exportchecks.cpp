#include "engine/api/exportchecks.h"

#include "engine/export/checkpointplan.h"
#include "engine/export/exporter.h"
#include "engine/io/stagedfolder.h"
#include "engine/model/runtime.h"
#include "engine/task/workspace.h"

namespace headscope {

void requireExportFolder(const fs::path& folder) {
    StagedFolder::requireFree(folder);
}

void requireExportRoom(const WorkspaceHandle& workspace, const ExportRequest& request) {
    requireRoomToExport(*workspace, request);
    releaseWorkerThreads();
}

std::int64_t exportBytes(const WorkspaceHandle& workspace, const ExportRequest& request) {
    const auto bytes = CheckpointPlan(workspace->model(), request).folderBytes();
    releaseWorkerThreads();
    return bytes;
}

} // namespace headscope
