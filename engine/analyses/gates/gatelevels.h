#pragma once

#include "engine/analyses/roles/rolereport.h"
#include "engine/train/gaterequest.h"

namespace headscope {

using HeadRoles = std::map<HeadId, std::set<Role>>;

struct GateLevel {
    GateTarget target;
    /// On the held-out set, against the original model. Its mask carries the weights, with the gates folded in.
    Evaluation evaluation;
    /// The same against the control, if the request had one.
    std::vector<Estimate> againstControl;
    /// The heads that had a gate, or in the control would have had one.
    std::vector<HeadId> gated;
    /// For each head whose gate closed, the step since which it has been closed.
    std::map<HeadId, int> closedAt;
    /// In the original model, and in this one.
    HeadRoles rolesBefore;
    HeadRoles roles;
    /// Against the control, where there is one.
    Headline headline;

    const HeadMask& mask() const { return evaluation.mask; }
};

/// Published after every step. The last one has the result.
struct GatesUpdate {
    DataSplit split;
    /// How the run was set up or resumed, where the user should know.
    std::vector<std::string> notes;
    TrainingHistory history;
    /// Each gate's probability of not being zero.
    HeadScores openProbability;
    /// The heads that would go if the run ended now.
    HeadMask closed;
    std::optional<GateLevel> result;
};

/// Of gated heads, by whether they had a role in the original model.
struct RoleSurvival {
    int withRole = 0;
    int keptWithRole = 0;
    int withoutRole = 0;
    int keptWithoutRole = 0;
    /// The chance that as many heads with a role stay, if as many heads are kept at random.
    double pValue = 1;
};

/// Cross-attention, which has no roles, is left out.
RoleSurvival roleSurvival(const GateLevel& level);
/// In a sentence.
std::string describe(const RoleSurvival& survival);

} // namespace headscope
