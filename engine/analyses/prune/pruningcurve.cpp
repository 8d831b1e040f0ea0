#include "engine/analyses/prune/pruningcurve.h"

#include <algorithm>
#include <atomic>

namespace headscope {

const Estimate* CurvePoint::estimate(Metric metric) const {
    return estimateOf(measured.evaluation.estimates, metric);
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
    return !isFinished && !gates && points.size() > 1 && !points.back().measured.headline.sentence.empty() &&
           plan.data() == next.data() && fieldsOf(plan.request) == fieldsOf(next.request);
}

PruneRequest PruningCurve::resumingRequest() const {
    auto request = plan.request;
    const auto counts = plannedCounts(request, layout());
    for (const auto& point : points) {
        if (&point != points.data() && std::ranges::count(counts, point.mask().count()) == 0)
            break;
        request.finished.push_back(point.mask());
    }
    return request;
}

int PruningCurve::nextId() {
    static std::atomic<int> last = 0;
    return ++last;
}

std::string PruningCurve::methodTitle() const {
    return std::string(!gates                            ? pruneMethodName(plan.request.method)
                       : gates->mode == GateMode::Frozen ? "gates only"
                                                         : "gates");
}

std::string PruningCurve::title() const {
    const auto& request = plan.request;
    return methodTitle() + (request.kinds.empty() ? "" : ", " + kindsTitle(request.kinds)) +
           (request.locked.empty() ? "" : concat(", ", request.locked.size(), " locked"));
}

double PruningCurve::shareOf(const CurvePoint& point) const {
    const auto& kinds = plan.request.kinds;
    const auto removed = std::ranges::count_if(
        point.mask().offHeads(), [&kinds](HeadId head) { return kinds.empty() || kinds.contains(head.layer.kind); });
    return static_cast<double>(removed) / std::max(1, headsOfKinds(plan.request, layout()));
}

std::string kindsTitle(const std::set<AttentionKind>& kinds) {
    Texts titles;
    for (const auto kind : kinds)
        titles.emplace_back(std::array{"encoder", "decoder", "cross"}.at(static_cast<std::size_t>(kind)));
    return join(titles, " + ");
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
