#include "app/gui/state/curvestore.h"

#include "app/gui/state/pruningtext.h"
#include "engine/analyses/prune/curves.h"

namespace headscope {
namespace {

using Status = PruningCurve::Status;

MaskOrigin originOf(const PruningCurve& curve, const CurvePoint& point) {
    if (point.target) {
        const auto isLevel = [](const CurvePoint& other) { return other.target && !other.target->isControl(); };
        return originOf(curve, point, originOf(*point.target, curve.gates->mode, curve.split),
                        std::ranges::count_if(curve.points, isLevel) > 1);
    }
    // The budget chose the last point. Any other was chosen by looking at the curve.
    const bool isResult = curve.status == Status::Finished && &point == &curve.points.back();
    return originOf(curve, point, describeChoice(curve, isResult).toStdString(), !isResult);
}

} // namespace

CurveStore::CurveStore(Workbench& workbench, const CalibrationChoice& calibration, const WeightBudget& budget,
                       Refitter& refitter)
    : m_workbench(workbench), m_calibration(calibration), m_budget(budget), m_refitter(refitter),
      m_channel(workbench.addChannel()) {
    connect(&m_channel, &RequestChannel::runningChanged, this, &CurveStore::onRunEnded);
    connect(&calibration, &CalibrationChoice::changed, this, &CurveStore::dropClosedSets);
    connect(&workbench, &Workbench::saving, this, [this](Study& study) {
        std::ranges::copy_if(m_curves, std::back_inserter(study.results.curves),
                             [](const PruningCurve& curve) { return !curve.points.empty(); });
    });
    connect(&workbench, &Workbench::restored, this, [this](const Study& study) {
        m_curves.assign(study.results.curves.begin(), study.results.curves.end());
        for (auto& curve : m_curves)
            curve.id = ++m_lastId;
        emit changed();
    });
}

void CurveStore::start(const std::vector<PruningPlan>& plans) {
    m_queue.insert(m_queue.end(), plans.begin(), plans.end());
    m_current = {};
    if (!running())
        runNext();
    emit changed();
}

void CurveStore::stop() {
    m_channel.cancel();
}

void CurveStore::clear() {
    stop();
    m_curves.clear();
    emit changed();
    emit m_workbench.worked();
}

const PruningCurve* CurveStore::running() const {
    return !m_curves.empty() && m_curves.back().status == Status::Running ? &m_curves.back() : nullptr;
}

void CurveStore::runNext() {
    if (m_queue.empty())
        return;
    auto plan = std::move(m_queue.front());
    m_queue.pop_front();
    PruningCurve next{++m_lastId, plan};
    const auto stopped = std::ranges::find_if(m_curves, [&plan](const auto& curve) { return curve.isResumedBy(plan); });
    if (stopped != m_curves.end()) {
        next = *stopped;
        plan.request = next.resume(infoOf(plan.calibration).layout);
    }
    m_curves.remove_if([&next](const PruningCurve& curve) { return next.repeats(curve); });
    m_curves.push_back(std::move(next));
    plan.request.name = "Pruning";
    m_channel.start<PruneUpdate>(
        plan.request.name,
        [&](auto listener) { return m_workbench.session().prune(plan.calibration, plan.request, std::move(listener)); },
        [this](PruneUpdate update) { take(std::move(update)); });
}

void CurveStore::take(PruneUpdate update) {
    auto& curve = m_curves.back();
    curve.split = std::move(update.split);
    // It would keep its caches alive.
    curve.split.reportingSet.reset();
    if (update.point)
        trimWeights(curve.points.emplace_back(curvePointOf(std::move(*update.point), curve.plan.calibration)));
    emit changed();
}

CurvePlace CurveStore::addLevel(const PruningPlan& plan, const GatesRequest& request, const GatesUpdate& update) {
    const auto& level = *update.result;
    const auto isOfRun = [&request](const PruningCurve& curve) {
        return curve.gates && curve.gates->training.folder == request.training.folder;
    };
    m_curves.remove_if([&](const PruningCurve& curve) {
        const auto& other = curve.plan.request;
        const bool isAlike = curve.plan.data() == plan.data() && other.decoding == plan.request.decoding;
        if (isOfRun(curve))
            return !isAlike || other.metrics != plan.request.metrics;
        return curve.gates && isAlike && curve.gates->mode == request.mode && other.kinds == plan.request.kinds;
    });
    if (std::ranges::none_of(m_curves, isOfRun))
        m_curves.emplace_front(gatesCurveOf(plan, request, update)).id = ++m_lastId;
    trimWeights(insertLevel(*std::ranges::find_if(m_curves, isOfRun), level));
    m_current = *placeOf(request.training.folder, level.target);
    emit changed();
    return m_current;
}

std::optional<CurvePlace> CurveStore::placeOf(const std::filesystem::path& folder, const GateTarget& target) const {
    for (const auto& curve : m_curves)
        for (int index = 0; index < std::ssize(curve.points); ++index)
            if (curve.points[index].target == target && curve.gates->training.folder == folder)
                return CurvePlace{curve.id, index};
    return std::nullopt;
}

void CurveStore::onRunEnded() {
    if (m_channel.isRunning() || !running())
        return;
    m_curves.back().status = m_channel.hasFinished() ? Status::Finished : Status::Stopped;
    if (m_curves.back().points.empty())
        m_curves.pop_back();
    if (!m_channel.hasFinished())
        m_queue.clear();
    runNext();
    emit changed();
}

/// The newest weights stay whatever they take, since they may be the result.
void CurveStore::trimWeights(const CurvePoint& newest) {
    std::vector<HeadMask*> masks;
    std::int64_t held = 0;
    for (auto& curve : m_curves)
        for (auto& point : curve.points)
            if (point.mask().weights())
                held += masks.emplace_back(&point.measured.evaluation.mask)->weights()->bytes;
    const auto limit = m_budget.allowance(held);
    std::erase(masks, &newest.mask());
    for (std::size_t oldest = 0; oldest < masks.size() && held > limit; ++oldest) {
        held -= masks[oldest]->weights()->bytes;
        *masks[oldest] = masks[oldest]->withOriginalWeights();
    }
}

void CurveStore::dropClosedSets() {
    if (running() && !m_calibration.isOpen(running()->plan.data()))
        stop();
    m_queue.remove_if([this](const PruningPlan& plan) { return !m_calibration.isOpen(plan.data()); });
    m_curves.remove_if([this](const PruningCurve& curve) { return !m_calibration.isOpen(curve.plan.data()); });
    emit changed();
}

std::vector<const PruningCurve*> CurveStore::shown() const {
    std::vector<const PruningCurve*> curves;
    for (const auto& curve : m_curves)
        if (curve.plan.data() == m_calibration.data() && curve.plan.request.decoding == m_workbench.decoding() &&
            std::ranges::count(curve.plan.request.metrics, m_calibration.metric()) > 0)
            curves.push_back(&curve);
    return curves;
}

const PruningCurve& CurveStore::curve(int id) const {
    return *std::ranges::find(m_curves, id, &PruningCurve::id);
}

std::optional<CurvePlace> CurveStore::current() const {
    const auto curves = shown();
    if (std::ranges::count(curves, m_current.curve, &PruningCurve::id) > 0)
        return m_current;
    for (const auto* curve : curves)
        if (!curve->points.empty())
            return CurvePlace{curve->id, static_cast<int>(curve->points.size()) - 1};
    return std::nullopt;
}

void CurveStore::setCurrent(CurvePlace place) {
    m_current = place;
    emit changed();
}

void CurveStore::apply(CurvePlace place) {
    setCurrent(place);
    const auto& picked = curve(place.curve);
    const auto& point = picked.points.at(place.point);
    if (isApplied(picked, point))
        return m_refitter.cancel();
    const auto description =
        tr("Apply %1, %2").arg(methodTitle(picked), describeMask(point.mask().withOriginalWeights()));
    if (point.weights.empty() || point.mask().weights()) {
        m_refitter.apply(point.measured.evaluation, picked.plan, originOf(picked, point), description);
    } else if (picked.gates) {
        auto request = *picked.gates;
        request.target = *point.target;
        emit levelNeeded(PruningPlan(picked.plan), request);
    } else {
        auto plan = picked.plan;
        plan.request.maxDrop.reset();
        plan.request.selectionExamples = picked.split.selection;
        m_refitter.refit(plan, originOf(picked, point), description);
    }
}

bool CurveStore::isApplied(const PruningCurve& curve, const CurvePoint& point) const {
    const auto& mask = m_workbench.mask();
    if (point.weights.empty() || point.mask().weights())
        return point.mask().computesSameAs(mask);
    if (point.target)
        return mask.weights() && mask.weights()->overrides == point.trained.lock();
    // The same heads on the same examples give the same weights.
    return mask.offHeads() == point.mask().offHeads() && weightsName(mask) == point.weights &&
           isFittedOn(m_workbench.currentEdit(), curve.plan.calibration);
}

} // namespace headscope
