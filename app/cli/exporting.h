#pragma once

#include "app/cli/command.h"

namespace headscope::cli {

/// What the commands that write a checkpoint share.

/// --format, --int8 and --keep-type.
void declareExportFormat(Fields& fields, ExportRequest& options);
/// --out.
Field& declareExportFolder(Fields& fields, ExportRequest& options);
/// Unless --format is given, a model that was made to be faster gets a format in which it is.
void chooseFormat(ExportRequest& options, const Arguments& arguments, const WorkspaceHandle& set, const HeadMask& mask,
                  bool isForSpeed = false);
/// Writes and measures `request`, where and how those options say.
Report exportAs(const ExportRequest& options, Engine& engine, const WorkspaceHandle& set, ExportRequest request);

} // namespace headscope::cli
