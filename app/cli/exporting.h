#pragma once

#include "app/cli/commands.h"
#include "engine/core/workspaceinfo.h"
#include "engine/export/exportrequest.h"

/// What the commands that write a checkpoint share.
namespace headscope::cli {

/// --out and --format, and for a command that can change weights --keep-type. `request` must outlive the parsing.
void declareExportOptions(Options& options, ExportRequest& request, bool mayChangeWeights);
/// The same without --out.
void declareExportFormat(Options& options, ExportRequest& request, bool mayChangeWeights);
/// Before long work: throws InputError if the folder cannot take an export. It also makes a limit on the size of files
/// an error to report, where it would end the program.
void prepareExportFolder(const std::filesystem::path& folder);
/// `info` is of the workspace that was exported.
Report describeExport(const ExportReport& report, const ExportRequest& request, const WorkspaceInfo& info);

} // namespace headscope::cli
