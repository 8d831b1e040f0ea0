#pragma once

#include "engine/circuit/twinruns.h"
#include "engine/core/circuits/circuit.h"

/// Each gives the change in each case's logit difference. Heads that are off stay off.
namespace headscope {

/// These heads put out what they do on the corrupted prompt, and all that follows reacts.
Tensor patchHeads(const TwinRuns& runs, const HeadMask& heads);

struct Path {
    HeadMask senders;
    /// None: the logits.
    std::set<Receiver> receivers;
    bool holdsFeedForwards = false;
};

/// Path patching (Wang et al. 2022): only the receivers see the senders patched, and no other head passes it on.
Tensor patchPath(const TwinRuns& runs, const Path& path);

/// One edge of a single stack whose norms come first.
Tensor patchEdge(const TwinRuns& runs, const Edge& edge);

} // namespace headscope
