#include "app/gui/state/latencytimer.h"

#include "engine/analyses/prune/prune.h"

namespace headscope {

LatencyTimer::LatencyTimer(Document& document, Runner& runner, const CurveBrowser& curves, const Refitter& refitter)
    : m_document(document), m_runner(runner), m_curves(curves), m_refitter(refitter) {
    // Queued, since runs stop in the middle of opening another model.
    connect(
        &runner, &Runner::changed, this, [this] { takeTurns(); }, Qt::QueuedConnection);
    connect(&refitter, &Refitter::refittingChanged, this, &LatencyTimer::takeTurns, Qt::QueuedConnection);
    connect(&runner, &Runner::changed, this, [this](const AnalysisKind* kind) {
        if (kind == &SpeedAnalysis::description)
            emit changed();
    });
    connect(&document, &Document::opened, this, [this] {
        const auto* last = m_document.study().latest<SpeedAnalysis>();
        m_workload = last ? Workload{last->request.batchSizes.front(), last->request.length}
                          : Workload{m_workload.batchSize, typicalLength(*m_document.info())};
        if (const auto* pruning = m_document.study().latest<PruneAnalysis>();
            pruning && !last && !pruning->curve.points.empty())
            if (const auto& speed = pruning->curve.points.back().measured.speed)
                m_workload = {speed->batchSize, speed->length};
        m_isWaiting = false;
    });
}

void LatencyTimer::setWorkload(Workload workload) {
    m_workload = workload;
    stop();
}

SpeedAnalysis LatencyTimer::question(const HeadMask& mask) const {
    SpeedAnalysis timing;
    timing.subject = {m_document.workspace(), HeadMask(mask.cut().heads)};
    timing.request.batchSizes = {m_workload.batchSize};
    timing.request.length = m_workload.length;
    return timing;
}

std::optional<Speed> LatencyTimer::originalInSearch() const {
    for (const auto* curve : m_curves.shown()) {
        if (curve->points.empty())
            continue;
        const auto& speed = curve->points.back().measured.speed;
        if (speed && speed->batchSize == m_workload.batchSize && speed->length == m_workload.length)
            return Speed{.batchSize = speed->batchSize,
                         .length = speed->length,
                         .pruned = speed->original,
                         .original = speed->original,
                         .footprint = curve->points.front().footprint};
    }
    return std::nullopt;
}

std::optional<Speed> LatencyTimer::speedOf(const HeadMask& mask) const {
    const auto* own = m_document.study().find(question(mask));
    const auto* original = m_document.study().find(question({}));
    if (!own)
        return mask.isEmpty() ? originalInSearch() : std::nullopt;
    return original ? onScaleOf(original->speeds.front(), own->speeds.front()) : own->speeds.front();
}

std::optional<Speed> LatencyTimer::speedOf(const CurvePoint& point) const {
    const auto& own = point.measured.speed;
    if (!own)
        return speedOf(point.mask());
    if (own->batchSize != m_workload.batchSize || own->length != m_workload.length)
        return std::nullopt;
    const auto original = speedOf(HeadMask());
    return original ? onScaleOf(*original, *own) : own;
}

std::vector<HeadMask> LatencyTimer::untimed() const {
    std::vector<HeadMask> masks;
    for (const auto* curve : m_curves.shown())
        for (const auto& point : curve->points)
            if (auto mask = point.mask().withOriginalWeights();
                !point.measured.speed && !speedOf(mask) && std::ranges::count(masks, mask) == 0)
                masks.push_back(std::move(mask));
    return masks;
}

void LatencyTimer::measure() {
    if (untimed().empty())
        m_document.drop([this](const Analysis& result) {
            return as<SpeedAnalysis>(result) && result.answers(question(result.subject.mask));
        });
    m_isWaiting = true;
    takeTurns();
    emit changed();
}

void LatencyTimer::stop() {
    m_isWaiting = false;
    m_runner.stopAll(SpeedAnalysis::description);
    emit changed();
}

void LatencyTimer::takeTurns() {
    const bool isQuiet =
        !m_curves.running() && !m_refitter.refitting() && m_runner.queueOf(GateAnalysis::description).empty();
    if (!isQuiet && isMeasuring()) {
        m_isWaiting = true;
        m_runner.stopAll(SpeedAnalysis::description);
    }
    if (!isQuiet || !std::exchange(m_isWaiting, false))
        return;
    for (const auto& mask : untimed())
        m_runner.ask(question(mask));
    emit changed();
}

} // namespace headscope
