#include "engine/analyses/prune/pruningcurve.h"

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

bool PruningCurve::isResumedBy(const PruningPlan& next) const {
    const auto fieldsOf = [](const PruneRequest& request) {
        return std::tie(request.method, request.kinds, request.locked, request.off, request.share, request.maxDrop,
                        request.step, request.seeds, request.metrics, request.decoding);
    };
    // A point without a headline was let pass by another rule, or on other data.
    return status == Status::Stopped && !gates && points.size() > 1 &&
           !points.back().measured.headline.sentence.empty() && plan.data() == next.data() &&
           fieldsOf(plan.request) == fieldsOf(next.request);
}

PruneRequest PruningCurve::resume(const HeadLayout& layout) {
    auto request = plan.request;
    const auto counts = plannedCounts(request, layout);
    const auto isWholeStep = [&counts](const CurvePoint& point) {
        return std::ranges::count(counts, point.mask().count()) > 0;
    };
    points.erase(std::find_if_not(points.begin() + 1, points.end(), isWholeStep), points.end());
    for (const auto& point : points)
        request.finished.push_back(point.mask());
    status = Status::Running;
    return request;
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
