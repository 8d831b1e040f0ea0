#pragma once

#include "engine/task/run.h"

#include <span>

namespace headscope {

/// Several masks in the same batches, for a test set that is too small to fill a GPU. What they find goes to the
/// workspace's memoised runs.
class MaskGroup {
public:
    /// Of the leading masks, on the leading examples. Null unless enough of them can share a batch.
    static std::unique_ptr<MaskGroup> create(Workspace& workspace, std::span<const HeadMask> masks,
                                             const RunOptions& options, int examples);

    MaskGroup(Workspace& workspace, std::vector<HeadMask> masks, const RunOptions& options, int examples);
    ~MaskGroup();

    /// One step. True once the workspace has the outcomes.
    bool advance(const Cancellation& cancellation);
    /// Over all of its masks.
    int examplesDone() const { return m_run->finished(); }

private:
    Workspace& m_workspace;
    std::vector<HeadMask> m_masks;
    RunOptions m_options;
    int m_examples;
    std::unique_ptr<Workspace> m_lanes;
    std::shared_ptr<Run> m_dense;
    std::shared_ptr<Run> m_run;
};

} // namespace headscope
