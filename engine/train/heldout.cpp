#include "engine/train/heldout.h"

#include "engine/probe/trialsjob.h"
#include "engine/prune/pruner.h"
#include "engine/task/workspace.h"

namespace headscope {

std::shared_ptr<Workspace> sharedCopyOf(const Workspace& set, std::shared_ptr<Ranks> ranks) {
    auto copy = privateCopyOf(set, set.model(), set.budget().pace());
    copy->shareAmong(std::move(ranks));
    return copy;
}

Steps measure(std::shared_ptr<Workspace> set, const TrialsRequest& request, const Stage& stage, Evaluation& result) {
    const auto keep = [&result](Trial trial) { result = std::move(trial.evaluation); };
    const auto job = createTrialsJob(std::move(set), request, {keep, stage.progress});
    co_yield stepsOf(*job, stage);
}

} // namespace headscope
