#include "app/gui/state/curvebrowser.h"

#include "app/gui/state/calibration.h"
#include "app/gui/state/paths.h"
#include "engine/analyses/prune/curves.h"
#include "engine/core/wording.h"
#include "engine/study/context.h"
#include "engine/study/maskuse.h"
#include "widgets/look.h"

namespace headscope {
namespace {

/// A budget chooses a finished curve's last point. Any other is chosen by looking at the curve.
bool isPicked(const PruningCurve& curve, const CurvePoint& point) {
    const auto isLevel = [](const CurvePoint& other) { return other.target && !other.target->isControl(); };
    return point.target ? std::ranges::count_if(curve.points, isLevel) > 1
                        : !curve.isFinished || &point != &curve.points.back();
}

} // namespace

CurveBrowser::CurveBrowser(Document& document, Runner& runner, Refitter& refitter, Activities& activities,
                           Notices& notices)
    : m_document(document), m_runner(runner), m_refitter(refitter), m_notices(notices),
      m_reloading(activities.addChannel(Activities::Work::Requested)) {
    for (const auto outdating : {&Document::maskChanged, &Document::secondSetChanged})
        connect(&document, outdating, &m_reloading, &RequestChannel::cancel);
    connect(&document, &Document::maskChanged, this, [this] { m_awaited.reset(); });
    connect(&document, &Document::pruningDataChanged, this, &CurveBrowser::changed);
    connect(&document, &Document::resultChanged, this, [this](const AnalysisKind* kind) {
        if (kind != &PruneAnalysis::description)
            return;
        if (const auto* latest = m_document.study().latest<PruneAnalysis>(); latest && latest->curve.gates)
            m_current = placeOf(*latest->curve.gates, latest->curve.gates->target).value_or(m_current);
        emit changed();
    });
    connect(&runner, &Runner::changed, this, [this](const AnalysisKind* kind) {
        if (kind == &GateAnalysis::description && !m_runner.queueOf(*kind).empty())
            m_reloading.cancel();
        if (kind != &PruneAnalysis::description)
            return;
        applyResult();
        emit changed();
    });
}

void CurveBrowser::start(const std::vector<PruningPlan>& plans) {
    m_current = {};
    for (const auto& plan : plans) {
        PruneAnalysis pruning({plan});
        pruning.isForBrowsing = true;
        m_runner.ask(pruning);
    }
    m_awaited = plans.size() == 1 && running() ? std::optional(running()->id) : std::nullopt;
}

void CurveBrowser::applyResult() {
    if (running() || !m_awaited)
        return;
    const int awaited = *std::exchange(m_awaited, std::nullopt);
    for (const auto* curve : shown())
        if (curve->id == awaited && curve->isFinished && curve->points.size() > 1 &&
            curve->method() != PruneMethod::Random)
            return apply({awaited, static_cast<int>(curve->points.size()) - 1});
}

void CurveBrowser::clear() {
    stop();
    m_document.drop([](const Analysis& result) { return as<PruneAnalysis>(result) != nullptr; });
    emit m_document.worked();
}

const PruningCurve* CurveBrowser::running() const {
    const auto& queue = m_runner.queueOf(PruneAnalysis::description);
    if (queue.empty())
        return nullptr;
    const auto& asked = as<PruneAnalysis>(*queue.front())->curve;
    for (const auto* pruning : m_document.study().all<PruneAnalysis>())
        if (pruning->curve.id == asked.id)
            return &pruning->curve;
    return &asked;
}

std::vector<const PruningCurve*> CurveBrowser::all() const {
    std::vector<const PruningCurve*> curves;
    for (const auto* pruning : m_document.study().all<PruneAnalysis>())
        curves.push_back(&pruning->curve);
    if (running() && std::ranges::count(curves, running()) == 0)
        curves.push_back(running());
    return curves;
}

std::vector<const PruningCurve*> CurveBrowser::shown() const {
    const auto& study = m_document.study();
    auto curves = all();
    std::erase_if(curves, [&study](const PruningCurve* curve) {
        const auto& request = curve->plan.request;
        return curve->plan.data() != study.pruningData || request.decoding != study.decoding ||
               std::ranges::count(request.metrics, pruningMetricOf(study)) == 0;
    });
    return curves;
}

const PruningCurve& CurveBrowser::curve(int id) const {
    const auto curves = all();
    return **std::ranges::find(curves, id, &PruningCurve::id);
}

std::optional<CurvePlace> CurveBrowser::current() const {
    const auto curves = shown();
    if (std::ranges::count(curves, m_current.curve, &PruningCurve::id) > 0 &&
        m_current.point < std::ssize(curve(m_current.curve).points))
        return m_current;
    for (const auto* curve : curves)
        if (!curve->points.empty())
            return CurvePlace{curve->id, static_cast<int>(curve->points.size()) - 1};
    return std::nullopt;
}

void CurveBrowser::setCurrent(CurvePlace place) {
    m_current = place;
    emit changed();
}

void CurveBrowser::apply(CurvePlace place) {
    setCurrent(place);
    const auto& picked = curve(place.curve);
    const auto& point = picked.points.at(place.point);
    if (isApplied(picked, point))
        return m_refitter.cancel();
    const auto description =
        point.measured.cut.goesBeyondHeads() && point.speedUp()
            ? tr("Shrink to %1× the speed").arg(formatNumber(*point.speedUp(), 2))
            : tr("Apply %1, %2").arg(toQString(picked.methodTitle()), describeMask(point.mask().withOriginalWeights()));
    const auto origin = originOf(picked, point, isPicked(picked, point));
    auto plan = picked.plan;
    if (point.weights.empty() || point.mask().weights())
        return m_refitter.apply(point.measured.evaluation, plan, origin, description);
    if (picked.gates)
        return reload({plan, *picked.gates}, *point.target);
    plan.request = {.kinds = plan.request.kinds,
                    .locked = plan.request.locked,
                    .calibrationExamples = plan.request.calibrationExamples,
                    .metrics = plan.request.metrics,
                    .decoding = plan.request.decoding,
                    .evaluation = plan.request.evaluation,
                    .selectionExamples = picked.split.selection,
                    .cut = point.measured.cut};
    m_refitter.refit(plan, origin, description);
}

bool CurveBrowser::isApplied(const PruningCurve& curve, const CurvePoint& point) const {
    const auto& mask = m_document.mask();
    if (point.weights.empty() || point.mask().weights())
        return point.mask().computesSameAs(mask);
    if (point.target)
        return mask.weights() && mask.weights()->overrides == point.trained.lock();
    // The same cut on the same examples gives the same weights.
    return mask.cut() == point.measured.cut && weightsName(mask) == point.weights &&
           isFittedOn(m_document.currentEdit(), curve.plan.calibration);
}

std::optional<CurvePlace> CurveBrowser::placeOf(const GatesRequest& run, const GateTarget& target) const {
    for (const auto* curve : all())
        for (int index = 0; index < std::ssize(curve->points); ++index)
            if (curve->points[index].target == target &&
                curve->gates->training.folder == wholePath(run.training.folder))
                return CurvePlace{curve->id, index};
    return std::nullopt;
}

void CurveBrowser::apply(const GatePlan& plan, const GateTarget& target) {
    const auto place = placeOf(plan.request, target);
    place ? apply(*place) : reload(plan, target);
}

bool CurveBrowser::isApplied(const GatePlan& plan, const GateTarget& target) const {
    const auto place = placeOf(plan.request, target);
    return place && isApplied(curve(place->curve), point(*place));
}

/// A level that has ended goes on from its checkpoint without training.
void CurveBrowser::reload(GatePlan plan, const GateTarget& target) {
    plan.targets = {target};
    plan.request.target = target;
    for (const auto& training : m_runner.queueOf(GateAnalysis::description)) {
        if (wholePath(as<GateAnalysis>(*training)->plan.request.training.folder) ==
            wholePath(plan.request.training.folder)) {
            emit m_notices.noted(tr("This level's weights are in the folder in which another is training. Apply it "
                                    "once that has ended, or stop it."));
            return;
        }
    }
    if (std::error_code unreadable; !std::filesystem::exists(plan.request.stateFile(), unreadable)) {
        emit m_notices.noted(tr("This level's weights were let go to save memory, and %1 is gone.")
                                 .arg(fromPath(plan.request.stateFile())));
        return;
    }
    GateAnalysis level(plan);
    level.prepare();
    m_reloading.start<std::shared_ptr<Analysis>>(
        "Reading the trained weights",
        [&](auto listener) { return m_runner.session().run(level, {}, std::move(listener)); },
        [this, plan, target](const std::shared_ptr<Analysis>& result) {
            if (!as<PruneAnalysis>(*result))
                return;
            m_document.put(result);
            apply(plan, target);
        });
}

} // namespace headscope
