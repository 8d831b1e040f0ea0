#pragma once

#include "engine/api/session.h"

namespace headscope::test {

/// The same test set, on the model with the mask's heads cut out.
WorkspaceHandle compactedWorkspace(const WorkspaceHandle& workspace, const HeadMask& mask);
/// The mask, with changed weights: every output projection's, halved.
HeadMask withHalvedProjections(const WorkspaceHandle& workspace, HeadMask mask);
/// How many of the two models' output projections lie in the same memory.
int sharedProjections(const WorkspaceHandle& first, const WorkspaceHandle& second);

struct Split {
    int examplesPerPart = 0;
    int layersPerStep = 0;

    bool operator==(const Split&) const = default;
};

/// How a timing would cut a batch of 128-token examples if the model had BERT-base's sizes.
Split splitAtBertsSize(const WorkspaceHandle& workspace, int batchSize, Pace pace);

struct TimedWork {
    int steps = 0;
    std::int64_t predictions = 0;
};

TimedWork runTimedBatch(const WorkspaceHandle& workspace, int batchSize, int length, Split split);

} // namespace headscope::test
