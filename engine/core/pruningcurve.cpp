#include "engine/core/pruningcurve.h"

#include <algorithm>

namespace headscope {

const Estimate* CurvePoint::estimate(Metric metric) const {
    const auto& estimates = measured.evaluation.estimates;
    const auto found = std::ranges::find(estimates, metric, &Estimate::metric);
    return found == estimates.end() ? nullptr : &*found;
}

const RandomControl* CurvePoint::overSeeds(Metric metric) const {
    const auto* own = estimate(metric);
    if (!own || measured.overSeeds.empty())
        return nullptr;
    return &measured.overSeeds.at(own - measured.evaluation.estimates.data());
}

bool PruningCurve::repeats(const PruningCurve& other) const {
    const auto &own = plan.request, &theirs = other.plan.request;
    return plan.data() == other.plan.data() && own.decoding == theirs.decoding && own.kinds == theirs.kinds &&
           method() == other.method() && (!gates || gates->training.folder == other.gates->training.folder);
}

int typicalLength(const WorkspaceInfo& info) {
    if (info.examples.empty())
        return SpeedRequest().length;
    std::int64_t tokens = 0;
    for (const auto& example : info.examples)
        tokens += example.tokens;
    return std::max(1, static_cast<int>(tokens / std::ssize(info.examples)));
}

} // namespace headscope
