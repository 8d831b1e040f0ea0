#pragma once

#include "app/cli/command.h"

namespace headscope::cli {

/// What the commands that write a checkpoint share.

/// --format and --keep-type.
void declareExportFormat(Fields& fields, ExportRequest& options);
/// --out.
Field& declareExportFolder(Fields& fields, ExportRequest& options);
/// Writes and measures `request`, where and how those options say.
Report exportAs(const ExportRequest& options, Engine& engine, const WorkspaceHandle& set, ExportRequest request);

} // namespace headscope::cli
