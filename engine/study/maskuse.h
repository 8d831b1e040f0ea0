#pragma once

#include "engine/study/study.h"

namespace headscope {

/// Which of a set's examples had a part in making a mask.

/// Whether it has refitted weights that were fitted on examples of this set.
bool isFittedOn(const NamedMask& edit, const WorkspaceHandle& set);
/// Whether this set had a part in choosing its heads.
bool isChosenOn(const NamedMask& edit, const WorkspaceHandle& set);
/// What its figures on this set must say if a pruning or a refit calibrated on it; otherwise empty.
std::string calibrationCaveat(const NamedMask& edit, const WorkspaceHandle& set, int leftOut = 0);
/// Why figures on `set` under this ablation do not count as held out from the study's other set; empty if they do.
std::string whyNotHeldOut(const Study& study, const WorkspaceHandle& set, const Ablation& ablation);
/// Of one of a study's sets with the other.
Overlap overlapOfSets(const Study& study, const WorkspaceHandle& set);

} // namespace headscope
