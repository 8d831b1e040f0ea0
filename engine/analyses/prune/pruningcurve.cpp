#include "engine/analyses/prune/pruningcurve.h"

#include <algorithm>
#include <atomic>
#include <span>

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

std::optional<double> CurvePoint::speedUp() const {
    return measured.speed ? std::optional(measured.speed->speedUp) : isOriginal() ? std::optional(1.0) : std::nullopt;
}

bool PruningCurve::repeats(const PruningCurve& other) const {
    const auto &own = plan.request, &theirs = other.plan.request;
    return plan.data() == other.plan.data() && own.decoding == theirs.decoding && own.kinds == theirs.kinds &&
           own.aimsAtSpeed() == theirs.aimsAtSpeed() && own.parts == theirs.parts && own.shapes == theirs.shapes &&
           method() == other.method() && (!gates || gates->training.folder == other.gates->training.folder);
}

bool PruningCurve::follows(const PruningPlan& other) const {
    const auto fieldsOf = [](const PruneRequest& request) {
        return std::tie(request.method, request.kinds, request.locked, request.off, request.share, request.maxDrop,
                        request.step, request.seeds, request.metrics, request.decoding, request.speedUp, request.parts,
                        request.shapes, request.timed, request.countsOperations, request.distil);
    };
    return !gates && plan.data() == other.data() && fieldsOf(plan.request) == fieldsOf(other.request);
}

bool PruningCurve::reachesSpeed() const {
    const auto& request = plan.request;
    const auto& speed = points.back().measured.speed;
    if (!speed || !request.countsOperations)
        return points.back().speedUp() >= request.speedUp;
    return footprintOf(plan.calibration, {}, speed->length).operations * (1 + 1e-9) >=
           request.speedUp.value_or(1) * speed->footprint.operations;
}

bool PruningCurve::isResumedBy(const PruningPlan& next) const {
    // A point without a headline was let pass by another rule, or on other data.
    return !isFinished && points.size() > 1 && !points.back().measured.headline.sentence.empty() && follows(next);
}

PruneRequest PruningCurve::resumingRequest() const {
    auto request = plan.request;
    if (request.searchesShapes()) {
        // The next step is ranked on the last one's weights.
        const bool goesOn = points.size() > 1 && points.back().mask().weights() && !points.back().measured.distillation;
        for (const auto& point : std::span(points).first(goesOn ? points.size() : 0))
            request.finished.push_back(point.mask());
        request.timings = timings;
        return request;
    }
    const auto counts = plannedCounts(request, layout());
    for (const auto& point : points) {
        if (&point != points.data() &&
            (std::ranges::count(counts, point.mask().count()) == 0 || point.measured.distillation))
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
    const auto aim = request.aimsAtSpeed() ? " for speed" : "";
    const auto shapes = request.shapes == Shapes::Any ? "" : concat(", ", shapesName(request.shapes), " shapes");
    return methodTitle() + aim + shapes + (request.kinds.empty() ? "" : ", " + kindsTitle(request.kinds)) +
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

} // namespace headscope
