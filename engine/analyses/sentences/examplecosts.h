#pragma once

#include "engine/core/decoding.h"
#include "engine/core/headmask.h"
#include "engine/core/listener.h"
#include "engine/core/workspaceinfo.h"
#include "engine/jobs/job.h"

#include <memory>

namespace headscope {

class Workspace;

/// One that moves with every head and needs no search, so that a sweep on little data still tells heads apart.
Metric sensitiveMetricOf(const WorkspaceInfo& info);

struct HurtRequest {
    HeadMask mask;
    /// Looks at a seeded sample of so many examples; zero takes all.
    int examples = 0;
};

struct HurtExample {
    /// Into WorkspaceInfo::examples.
    int example = 0;
    /// In the sensitive metric. Larger is worse.
    double harm = 0;
};

/// Publishes, once, the examples that the mask makes worse, the worst first.
std::unique_ptr<Job> createHurtJob(std::shared_ptr<Workspace> workspace, HurtRequest request,
                                   Listener<std::vector<HurtExample>> listener);

struct BlameRequest {
    /// It is taken with the original weights, since changed ones fit no other heads.
    HeadMask mask;
    DecodingOptions decoding;
    int example = 0;
};

/// In the example's Damage.
struct HeadBlame {
    HeadId head;
    /// With only this head off.
    double alone = 0;
    /// How much of the mask's damage goes when only this head is back on.
    double repaired = 0;

    /// Heads that back each other up do nothing alone, and of two that each suffice, neither repairs anything.
    double share() const { return (alone + repaired) / 2; }
};

struct Blame {
    /// Of the whole mask.
    double damage = 0;
    /// Those that are done, the largest share first.
    std::vector<HeadBlame> heads;
    int total = 0;

    bool isComplete() const { return std::ssize(heads) == total; }
};

/// Finds what each head that is off does to one example, and publishes after each.
std::unique_ptr<Job> createBlameJob(std::shared_ptr<Workspace> workspace, BlameRequest request,
                                    Listener<Blame> listener);

} // namespace headscope
