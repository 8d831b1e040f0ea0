#pragma once

#include "app/cli/commands.h"
#include "engine/core/workspaceinfo.h"
#include "engine/export/exportrequest.h"

/// What the commands that write a checkpoint share.
namespace headscope::cli {

/// --out, --format and --keep-type. `request` must outlive the parsing.
void declareExportOptions(Options& options, ExportRequest& request);
/// The same without --out.
void declareExportFormat(Options& options, ExportRequest& request);
/// `request`, to be measured and written where and how those options say.
ExportRequest placedAs(const ExportRequest& options, ExportRequest request);
/// Puts the verdict and the sentence before all else, if there is a sentence.
void leadWith(Report& report, const Headline& headline);
/// `info` is of the workspace that was exported.
Report describeExport(const ExportReport& report, const ExportRequest& request, const WorkspaceInfo& info);

} // namespace headscope::cli
