#pragma once

#include "engine/api/session.h"

namespace headscope::test {

/// The same data, for a model in which `twin` attends and reads just as `head` of the same self-attention does.
WorkspaceHandle withTwinHeads(const WorkspaceHandle& workspace, HeadId head, HeadId twin);
/// The examples at these positions of the shuffle.
WorkspaceHandle partOf(const WorkspaceHandle& workspace, int first, int count);

/// Between HeadCosts, before and after a removal, and a regression solved afresh for each head, on random outputs.
double largestRelativeCostError(bool hasIntercept);
/// Of a head that no other can stand in for, among 128 features, over what it truly costs.
double costOfUnrelatedHead(int rows);
/// How many calibration examples one step takes after so many failed allocations.
std::size_t batchAfterRunningOutOfMemory(const WorkspaceHandle& workspace, int failures);
/// The mean over many draws of a FisherProbe's squared gradient at the head's gate, halved, over the KL divergence
/// among the probed outputs that a small change in the gate causes, divided by the change's square.
double fisherOverCurvature(const WorkspaceHandle& workspace, HeadId head);

} // namespace headscope::test
