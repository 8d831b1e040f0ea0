#pragma once

#include "engine/jobs/job.h"
#include "engine/jobs/stage.h"
#include "engine/prune/prunerequest.h"

namespace headscope {

/// One method's way to choose heads, and to make up for them.
class Pruner {
public:
    virtual ~Pruner() = default;

    /// Reorders the candidates so that the `count` that are to go next from `current` come first, in their order.
    virtual Steps rank(const HeadMask& current, int count, std::vector<HeadId>& candidates) = 0;
    /// Leaves it as rank() would, for a step that an earlier run has taken.
    virtual Steps passOver(const HeadMask&) { co_return; }
    /// May give the mask new weights.
    virtual Steps compensate(HeadMask&) { co_return; }
    /// Empty unless it ranks by importance.
    virtual HeadScores importance() const { return {}; }
};

// The stage must outlive what these make.

/// By Michel et al.'s importance, normalised per layer.
std::unique_ptr<Pruner> createImportancePruner(std::shared_ptr<Workspace> calibration, bool rescores,
                                               const Stage& stage);
/// It compensates for the units and layers of `besides` too. Throws InputError if the memory that it will need is not
/// free.
std::unique_ptr<Pruner> createRefitPruner(std::shared_ptr<Workspace> calibration, const Stage& stage,
                                          const Cut& besides = {});
std::unique_ptr<Pruner> createRandomPruner(std::vector<HeadId> order);

/// Takes all the steps of another job.
Steps stepsOf(Job& job, const Stage& stage);

} // namespace headscope
