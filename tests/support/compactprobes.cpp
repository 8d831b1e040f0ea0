#include "tests/support/compactprobes.h"

#include "engine/model/compaction.h"
#include "engine/task/timing/timedrun.h"
#include "engine/task/workspace.h"

#include <numeric>

namespace headscope::test {

WorkspaceHandle compactedWorkspace(const WorkspaceHandle& workspace, const HeadMask& mask) {
    std::vector<int> positions(workspace->corpus().size());
    std::iota(positions.begin(), positions.end(), 0);
    const Variant variant(workspace->model(), mask);
    Compaction compaction(variant);
    while (!compaction.step())
        continue;
    return std::make_shared<Workspace>(*workspace, compaction.model(), positions, Pace::Throughput);
}

HeadMask withHalvedProjections(const WorkspaceHandle& workspace, HeadMask mask) {
    const auto& model = *workspace->model();
    std::map<BranchId, Linear> projections;
    for (const auto branch : branchesOf(model)) {
        const auto& [weight, bias] = outputProjection(model, branch);
        Matrix halved(weight.inputs(), weight.outputs(), Matrix::Use::Products, model.device());
        halved.fill(0, weight.dense().t() / 2);
        projections[branch] = {halved, bias};
    }
    mask.setWeights({"halved", 0, std::make_shared<const Overrides>(model, std::move(projections))});
    return mask;
}

int sharedProjections(const WorkspaceHandle& first, const WorkspaceHandle& second) {
    return static_cast<int>(std::ranges::count_if(branchesOf(*first->model()), [&](BranchId branch) {
        return outputProjection(*first->model(), branch)
            .weight.isSameAs(outputProjection(*second->model(), branch).weight);
    }));
}

Split splitAtBertsSize(const WorkspaceHandle& workspace, int batchSize, Pace pace) {
    auto model = *workspace->model();
    auto& architecture = model.architecture;
    architecture.width = 768;
    architecture.encoder.layers = architecture.encoder.heads = 12;
    architecture.encoder.headSize = 64;
    architecture.encoder.feedForwardSize = 3072;
    const Workload workload(architecture, StepBudget(model, pace), batchSize, 128, 0);
    return {workload.examplesPerPart, workload.layersPerStep};
}

TimedWork runTimedBatch(const WorkspaceHandle& workspace, int batchSize, int length, Split split) {
    Workload workload(workspace->model()->architecture, workspace->budget(), batchSize, length, 0);
    workload.examplesPerPart = split.examplesPerPart;
    workload.layersPerStep = split.layersPerStep;
    TimedRun run(*workspace->model(), workload);
    int steps = 1;
    while (!run.step({}))
        ++steps;
    return {steps, run.predictions()};
}

} // namespace headscope::test
