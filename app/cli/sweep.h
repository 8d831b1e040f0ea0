#pragma once

#include "app/cli/engine.h"
#include "app/cli/figures.h"

namespace headscope::cli {

/// Each chosen head off alone, on top of a mask.
struct Sweep {
    std::vector<HeadId> heads;
    TrialsRequest request;

    Sweep(const Arguments& arguments, const WorkspaceInfo& info, const HeadMask& mask);

    /// Of the request's metric with that index, on the whole set or on one slice.
    HeadEstimates estimates(const std::vector<Trial>& trials, std::size_t metric,
                            std::optional<std::size_t> slice = std::nullopt) const;
};

/// `heads --score ablation`.
Report runSweep(Engine& engine, const WorkspaceHandle& workspace, const Arguments& arguments, bool onlyEstimates);

} // namespace headscope::cli
