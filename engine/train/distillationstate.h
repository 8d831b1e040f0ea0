#pragma once

#include "engine/io/files.h"
#include "engine/model/tensor.h"
#include "engine/prune/prunerequest.h"

namespace headscope {

/// What a distillation's state file holds besides the trainer's.
struct DistillationState {
    /// Its steps are zero until they are known.
    DistilRecord record;
    /// As serialised() gives it.
    std::string cut;
    /// Those that led to the cut, so that a run that was killed can find it again.
    std::vector<double> timings;
};

/// In the user's state folder. The same pruning of the same examples gets the same file.
fs::path distillationFileOf(const Workspace& data, const std::vector<int>& positions, const PruneRequest& request);
/// Makes its folder, and leaves only the latest few others there.
void makeRoomFor(const fs::path& file);

/// For the state file.
NamedTensors tensorsOf(const DistillationState& state);
/// Unset if there is no such file. Throws InputError if it is damaged or newer.
std::optional<DistillationState> readDistillationState(const fs::path& file);

std::string serialised(const Cut& cut);
Cut parseCut(const std::string& text);

} // namespace headscope
