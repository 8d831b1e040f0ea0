#include "app/gui/workbench.h"

#include "engine/core/errors.h"

namespace headscope {
namespace {

/// The chosen metric, and beside it those of the task's usual ones that cost no further pass.
std::vector<Metric> metricsShownWith(Metric chosen, const WorkspaceInfo& info) {
    std::vector metrics{chosen};
    for (const auto metric : info.usualMetrics()) {
        const bool needsAnotherPass =
            metric == Metric::Kl || (metric == Metric::Loss && info.task == Task::Translation);
        if (metric != chosen && !needsAnotherPass)
            metrics.push_back(metric);
    }
    return metrics;
}

} // namespace

const Evaluation* Workbench::HistoryEntry::bestFor(Metric metric) const {
    const Evaluation* best = nullptr;
    for (const auto& [chosen, evaluation] : evaluations)
        if (std::ranges::count(evaluation->estimates, metric, &Estimate::metric) > 0 &&
            (!best || evaluation->done > best->done))
            best = &*evaluation;
    return best;
}

Workbench::Workbench(QObject* parent) : QObject(parent) {
    std::vector channels{&m_opening, &m_evaluating, &m_inspecting, &m_exporting};
    for (const auto kind : scoreKinds) {
        channels.push_back(&scoring(kind).channel);
        connect(channels.back(), &RequestChannel::runningChanged, this, [this, kind] { emit scoresChanged(kind); });
    }
    for (const auto* channel : channels) {
        connect(channel, &RequestChannel::progressed, this, &Workbench::activityChanged);
        connect(channel, &RequestChannel::failed, this, &Workbench::reportFailure);
    }
    connect(&m_evaluating, &RequestChannel::runningChanged, this, &Workbench::evaluationChanged);
    connect(&m_inspecting, &RequestChannel::runningChanged, this, &Workbench::inspectionChanged);
    connect(&m_undoStack, &QUndoStack::indexChanged, this, &Workbench::followMask);
}

Workbench::~Workbench() {
    // A stack reports a change of index as it is destroyed.
    m_undoStack.disconnect();
}

void Workbench::open(const OpenRequest& request, const QString& off) {
    m_opening.start<WorkspaceHandle>(
        "Opening " + request.model, [&](auto listener) { return m_session.open(request, std::move(listener)); },
        [this, off](WorkspaceHandle workspace) { adopt(std::move(workspace), off); });
}

void Workbench::reportFailure(const Ending& ending) {
    if (ending.labelOffer)
        emit labelsRefused(QString::fromStdString(ending.message), *ending.labelOffer);
    else
        emit failed(QString::fromStdString(ending.message));
}

void Workbench::adopt(WorkspaceHandle workspace, const QString& off) {
    // A new test set for the same model keeps the mask and its history.
    const bool isSameModel = info() && info()->folder == infoOf(workspace).folder &&
                             info()->layout.heads() == infoOf(workspace).layout.heads();
    const auto metrics = infoOf(workspace).availableMetrics();
    const bool keepsMetric = isSameModel && info()->availableMetrics() == metrics;
    m_evaluating.cancel();
    m_inspecting.cancel();
    m_inspected.reset();
    m_inspection.reset();
    for (auto& [channel, map] : m_scorings) {
        channel.cancel();
        map.reset();
    }
    // Views read the old workspace until opened() has told them of the new one.
    const auto previous = std::exchange(m_workspace, nullptr);
    if (!isSameModel) {
        m_undoStack.clear();
        m_history = {{}};
        const auto heads = infoOf(workspace).layout.heads();
        m_currentHead = heads.empty() ? HeadId() : heads.front();
        m_decoding = {};
    }
    for (auto& entry : m_history)
        entry.evaluations.clear();
    m_metric = keepsMetric ? m_metric : metrics.front();
    m_reviewedExamples = 0;
    m_workspace = std::move(workspace);

    emit opened();
    rescore();
    followMask();
    if (!off.isEmpty())
        setMaskFromText(off, tr("Switch off %1").arg(off));
}

void Workbench::changeMask(const HeadMask& mask, const QString& description) {
    if (mask == this->mask())
        return;
    // The masks live in the history; the stack supplies the position in it, and the menu texts.
    HistoryEntry entry{mask};
    m_history.resize(m_undoStack.index() + 1);
    m_history.push_back(std::move(entry));
    m_undoStack.push(new QUndoCommand(description));
}

void Workbench::toggleHeads(const std::vector<HeadId>& heads) {
    auto toggled = mask();
    toggled.toggle(heads);
    const auto what =
        heads.size() == 1 ? QString::fromStdString(heads.front().name()) : tr("%1 heads").arg(heads.size());
    changeMask(toggled, (toggled.count() > mask().count() ? tr("Switch off %1") : tr("Switch on %1")).arg(what));
}

void Workbench::setMaskFromText(const QString& text, const QString& description) {
    try {
        changeMask(HeadMask::parse(text.toStdString(), info()->layout), description);
    } catch (const InputError& error) {
        emit failed(error.what());
    }
}

void Workbench::followMask() {
    if (!m_workspace)
        return;
    emit maskChanged();
    evaluate();
    reinspect();
}

void Workbench::setCurrentHead(HeadId head) {
    m_currentHead = head;
    emit currentHeadChanged();
}

void Workbench::setMetric(Metric metric) {
    if (std::exchange(m_metric, metric) != metric)
        evaluate();
}

const std::optional<Evaluation>& Workbench::evaluation() const {
    static const std::optional<Evaluation> none;
    const auto& evaluations = m_history[m_undoStack.index()].evaluations;
    const auto found = evaluations.find(m_metric);
    return found == evaluations.end() ? none : found->second;
}

void Workbench::evaluate() {
    m_evaluating.cancel();
    if (hasData() && !(evaluation() && evaluation()->isComplete()))
        measure(m_undoStack.index());
    emit evaluationChanged();
}

std::optional<int> Workbench::unmeasuredEdit() const {
    for (int edit = static_cast<int>(m_history.size()) - 1; edit >= 0; --edit)
        if (!m_history[edit].bestFor(m_metric))
            return edit;
    return std::nullopt;
}

void Workbench::completeHistory() {
    if (const auto edit = unmeasuredEdit())
        measure(*edit);
}

void Workbench::measure(int edit) {
    const EvaluationRequest request{m_history[edit].mask, metricsShownWith(m_metric, *info()), m_decoding};
    m_evaluating.start<Evaluation>(
        "Evaluating", [&](auto listener) { return m_session.evaluate(m_workspace, request, std::move(listener)); },
        [this, edit](Evaluation evaluation) {
            evaluation.outputs = std::vector<std::string>();
            m_history[edit].evaluations[m_metric] = evaluation;
            emit evaluationChanged();
            const bool isTelling = evaluation.isComplete() || evaluation.done >= fewestExamplesForInterval;
            if (isTelling && evaluation.done > m_reviewedExamples) {
                m_reviewedExamples = evaluation.done;
                emit labelsReviewed(evaluation);
            }
            if (edit != m_undoStack.index() && evaluation.isComplete())
                completeHistory();
        });
}

void Workbench::setBeam(int beam) {
    if (std::exchange(m_decoding.beam, beam) == beam)
        return;
    for (auto& entry : m_history)
        entry.evaluations.clear();
    evaluate();
    reinspect();
}

bool Workbench::isScoringAny() const {
    return std::ranges::any_of(scoreKinds, [this](ScoreKind kind) { return isScoring(kind); });
}

bool Workbench::areScoresCurrent() const {
    return m_scoredMask == mask() && std::ranges::all_of(m_scorings, [](const Scoring& scoring) {
               return scoring.channel.isRunning() || (scoring.map && scoring.map->isComplete());
           });
}

void Workbench::rescore() {
    m_scoredMask = mask();
    for (const auto kind : scoreKinds) {
        scoring(kind).map.reset();
        // "All" target positions of a large set would take hours, so LRP takes at most one per example there.
        const int positions = m_scoreSample > 0
                                  ? m_scoreSample
                                  : std::max<int>(defaultScoreSample, static_cast<int>(info()->examples.size()));
        const ScoreRequest request{kind, mask(), m_scoreSample, positions};
        if (hasData())
            scoring(kind).channel.start<ScoreMap>(
                "Scoring heads",
                [&](auto listener) { return m_session.scoreHeads(m_workspace, request, std::move(listener)); },
                [this, kind](ScoreMap map) {
                    scoring(kind).map = std::move(map);
                    emit scoresChanged(kind);
                });
        emit scoresChanged(kind);
    }
}

void Workbench::setScoreSample(int size) {
    m_scoreSample = size;
    rescore();
}

void Workbench::inspect(const std::string& text, const std::optional<std::string>& pair) {
    m_inspected = {text, pair};
    reinspect();
}

void Workbench::reinspect() {
    m_isInspectionCurrent = false;
    if (m_inspected) {
        const InspectionRequest request{m_inspected->text, m_inspected->pair, mask(), m_decoding, true};
        m_inspecting.start<Inspection>(
            "Running the sentence",
            [&](auto listener) { return m_session.inspect(m_workspace, request, std::move(listener)); },
            [this](Inspection inspection) {
                m_inspection = std::move(inspection);
                m_isInspectionCurrent = true;
                emit inspectionChanged();
            });
    }
    emit inspectionChanged();
}

void Workbench::exportTo(const std::filesystem::path& folder) {
    if (isExporting()) {
        emit failed(tr("An export is still running. Wait for it, or cancel it."));
        return;
    }
    m_exporting.start<ExportReport>(
        "Exporting",
        [&](auto listener) {
            return m_session.exportCheckpoint(m_workspace, {mask(), folder}, std::move(listener));
        },
        [this](const ExportReport& report) { emit exported(report); });
}

std::optional<Progress> Workbench::activity() const {
    for (const auto* channel : {&m_opening, &m_exporting, &m_evaluating})
        if (channel->isRunning())
            return channel->progress();
    if (!isScoringAny())
        return m_inspecting.progress();
    constexpr std::int64_t stepsPerScore = 1000;
    Progress all{"Scoring heads", 0, stepsPerScore * std::ssize(m_scorings)};
    for (const auto& [channel, map] : m_scorings)
        all.done += map ? stepsPerScore * map->done / map->total : 0;
    return all;
}

void Workbench::cancelActivity() {
    if (m_opening.isRunning()) {
        m_opening.cancel();
    } else if (isExporting()) {
        m_exporting.requestStop();
    } else if (!isEvaluating() && !isScoringAny()) {
        m_inspecting.cancel();
    } else {
        // These take turns on the engine, so to the user they are one piece of work.
        m_evaluating.cancel();
        for (auto& scoring : m_scorings)
            scoring.channel.cancel();
    }
}

} // namespace headscope
