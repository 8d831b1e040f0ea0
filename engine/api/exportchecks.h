#pragma once

#include "engine/api/session.h"
#include "engine/core/origin.h"
#include "engine/study/study.h"

/// What can be known of an export before it starts. These block briefly, and are safe on any thread.
namespace headscope {

/// The mask with all that its card says of where it came from, to be measured on `set`. `reference` has the texts of a
/// mean ablation.
ExportRequest exportRequestFor(const HeadMask& mask, const MaskOrigin& origin, const WorkspaceHandle& set,
                               const TextSet& reference = {});
/// The same for a mask of a study, in its metric and search, and the set to measure it on.
std::pair<WorkspaceHandle, ExportRequest> exportOf(const Study& study, const NamedMask& named);

/// Throws InputError if the folder is taken, or cannot be made.
void requireExportFolder(const std::filesystem::path& folder);
/// Throws InputError if memory or the disk is too small for the export.
void requireExportRoom(const WorkspaceHandle& workspace, const ExportRequest& request);
/// Throws InputError if the model cannot be written in that format, whatever its mask.
void requireExportFormat(const WorkspaceHandle& workspace, const ExportRequest& request);
/// Stock if that needs no padding, or else compact. Compatible only if nothing can be cut out.
ExportFormat fastFormatFor(const WorkspaceHandle& workspace, const HeadMask& mask);
/// About the size that the export's folder would have. It reads the headers of the source's files. Throws InputError if
/// the format cannot hold the mask.
std::int64_t exportBytes(const WorkspaceHandle& workspace, const ExportRequest& request);

} // namespace headscope
