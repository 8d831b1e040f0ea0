#pragma once

#include "engine/api/session.h"
#include "engine/core/origin.h"

/// What can be known of an export before it starts. These block briefly, and are safe on any thread.
namespace headscope {

/// The mask with all that its card says of where it came from, to be measured on `set`. `reference` has the texts of a
/// mean ablation.
ExportRequest exportRequestFor(const HeadMask& mask, const MaskOrigin& origin, const WorkspaceHandle& set,
                               const TextSet& reference = {});
/// The first of a study's sets, unless all of it made the model and the other has examples that did not.
WorkspaceHandle setToMeasure(const std::vector<WorkspaceHandle>& sets, const HeadMask& mask, const MaskOrigin& origin);
/// Throws InputError if the folder is taken, or cannot be made.
void requireExportFolder(const std::filesystem::path& folder);
/// Throws InputError if memory or the disk is too small for the export.
void requireExportRoom(const WorkspaceHandle& workspace, const ExportRequest& request);
/// The size that the export's folder would have, to within a few kilobytes. It reads the headers of the
/// source's files. Throws InputError if no checkpoint can hold the mask.
std::int64_t exportBytes(const WorkspaceHandle& workspace, const ExportRequest& request);

} // namespace headscope
