#include "engine/analyses/gates/gatelevels.h"

#include "engine/core/errors.h"

#include <cmath>
#include <iomanip>

namespace headscope {
namespace {

double logChoose(int total, int chosen) {
    return std::lgamma(total + 1) - std::lgamma(chosen + 1) - std::lgamma(total - chosen + 1);
}

} // namespace

RoleSurvival roleSurvival(const GateLevel& level) {
    RoleSurvival counts;
    for (const auto head : level.gated) {
        if (head.layer.kind == AttentionKind::Cross)
            continue;
        const bool hadRole = level.rolesBefore.contains(head);
        ++(hadRole ? counts.withRole : counts.withoutRole);
        (hadRole ? counts.keptWithRole : counts.keptWithoutRole) += level.mask().isOff(head) ? 0 : 1;
    }
    // Fisher's exact test, one-sided.
    const int kept = counts.keptWithRole + counts.keptWithoutRole;
    double tail = 0;
    for (int withRole = counts.keptWithRole; withRole <= std::min(kept, counts.withRole); ++withRole)
        tail += std::exp(logChoose(counts.withRole, withRole) + logChoose(counts.withoutRole, kept - withRole) -
                         logChoose(counts.withRole + counts.withoutRole, kept));
    counts.pValue = std::min(1.0, tail);
    return counts;
}

std::string describe(const RoleSurvival& survival) {
    if (survival.withRole == 0 || survival.withoutRole == 0)
        return concat("Of the gated self-attention heads, ", survival.withRole == 0 ? "none" : "all",
                      " had a role in the original model, so there is nothing to compare.");
    return concat(survival.keptWithRole, " of the ", survival.withRole, " gated heads that had a role stay, and ",
                  survival.keptWithoutRole, " of the ", survival.withoutRole,
                  " that had none (p = ", std::setprecision(2), survival.pValue,
                  " that chance favours roles so much).");
}

} // namespace headscope
