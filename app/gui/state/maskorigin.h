#pragma once

#include "app/gui/state/workbench.h"

namespace headscope {

/// Whether the edit has refitted weights that were fitted on examples of this set.
bool isFittedOn(const Workbench::HistoryEntry& edit, const WorkspaceHandle& set);
/// Whether this set had a part in choosing the edit's heads.
bool isChosenOn(const Workbench::HistoryEntry& edit, const WorkspaceHandle& set);
/// What the edit's figures on this whole set must say if a pruning or a refit calibrated on it; otherwise empty.
QString calibrationCaveat(const Workbench::HistoryEntry& edit, const WorkspaceHandle& set);
/// The same for the workbench's own figures, which leave such examples out where others remain.
QString impactCaveat(const Workbench::HistoryEntry& edit, const WorkspaceHandle& set);
/// "original", or as in "refitted on 800 examples of train.tsv".
std::string weightsName(const HeadMask& mask);

/// The current edit's, with the open data among the texts that had a part.
std::shared_ptr<const MaskOrigin> originAfterHandEdit(const Workbench& workbench);
/// Of the current mask as it is now. What was edited by hand counts as chosen on the open data.
MaskOrigin currentOrigin(const Workbench& workbench);
/// The open set on which an export of the current mask is measured.
WorkspaceHandle exportSetOf(const Workbench& workbench);
/// All that the export dialog does not ask: the current mask, how it came about, and how to measure it.
ExportRequest exportRequestOf(const Workbench& workbench);

} // namespace headscope
