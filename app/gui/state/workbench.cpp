#include "app/gui/state/workbench.h"

#include "app/gui/state/ablationchoice.h"
#include "app/gui/state/inspector.h"
#include "app/gui/state/maskorigin.h"
#include "app/gui/state/pruning.h"
#include "app/gui/state/scoreboard.h"
#include "app/gui/state/secondset.h"
#include "app/gui/state/studykeeper.h"
#include "engine/core/errors.h"
#include "widgets/look.h"

#include <ranges>

namespace headscope {

DataRequest dataRequestOf(const WorkspaceHandle& set) {
    const auto& request = infoOf(set).request;
    return {request.data, request.prefix, request.modelOptions.sourceLanguage, request.modelOptions.targetLanguage};
}

Workbench::Workbench(int threads) : m_session({.threads = threads}) {
    m_secondSet = std::make_unique<SecondSet>(*this);
    m_scoreboard = std::make_unique<Scoreboard>(*this);
    m_ablationChoice = std::make_unique<AblationChoice>(*this);
    m_inspector = std::make_unique<Inspector>(*this);
    m_pruning = std::make_unique<Pruning>(*this);
    m_studyKeeper = std::make_unique<StudyKeeper>(*this);
    for (const auto* channel : {&m_opening, &m_inspector->channel(), &m_exporting})
        connect(channel, &RequestChannel::progressed, this, &Workbench::activityChanged);
    for (const auto* channel : {&m_opening, &m_inspector->channel(), &m_exporting, &m_evaluating})
        connect(channel, &RequestChannel::failed, this, &Workbench::reportFailure);
    watch(m_evaluating);
    watch(m_secondSet->opening());
    connect(&m_evaluating, &RequestChannel::runningChanged, this, &Workbench::evaluationChanged);
    connect(&m_undoStack, &QUndoStack::indexChanged, this, &Workbench::followMask);
    connect(&m_undoStack, &QUndoStack::indexChanged, this, &Workbench::worked);
    connect(&m_undoStack, &QUndoStack::indexChanged, this, &Workbench::movedOn);
    connect(this, &Workbench::labelsReviewed, this,
            [this](const Evaluation& evaluation) { m_labelWarning = evaluation.labelWarning; });
    connect(&m_evaluating, &RequestChannel::answered, this, &Workbench::computed);
    connect(this, &Workbench::secondSetChanged, this, [this] { m_stored.keepOnly({m_workspace, secondWorkspace()}); });
}

Workbench::~Workbench() {
    // A stack reports a change of index as it is destroyed.
    m_undoStack.disconnect();
}

RequestChannel& Workbench::addChannel(Work work) {
    auto& channel = m_addedChannels.emplace_back();
    watch(channel);
    connect(&channel, &RequestChannel::failed, this, &Workbench::reportFailure);
    if (work == Work::Requested)
        m_requestedChannels.insert(&channel);
    if (work != Work::Passing)
        connect(&channel, &RequestChannel::answered, this,
                work == Work::Requested ? &Workbench::worked : &Workbench::computed);
    return channel;
}

void Workbench::watch(RequestChannel& channel) {
    connect(&channel, &RequestChannel::progressed, this, [this, &channel] {
        if (!channel.isRunning()) {
            std::erase(m_running, &channel);
        } else if (std::ranges::count(m_running, &channel) == 0) {
            m_running.push_back(&channel);
            if (m_requestedChannels.contains(&channel) || &channel == &m_secondSet->opening())
                emit movedOn();
        }
        emit activityChanged();
    });
}

void Workbench::reportFailure(const Ending& ending) {
    if (ending.labelOffer)
        emit labelsRefused(QString::fromStdString(ending.message), *ending.labelOffer);
    else
        emit failed(QString::fromStdString(ending.message));
}

void Workbench::open(const OpenRequest& request, const QString& off) {
    m_opening.start<WorkspaceHandle>(
        "Opening " + request.model,
        [&](auto listener) { return m_session.reopen(m_workspace, request, std::move(listener)); },
        [this, off](const WorkspaceHandle& workspace) {
            leave([this, off, workspace] { adopt(workspace, off, Arrival::Opened); });
        });
}

void Workbench::swapSets() {
    if (!secondWorkspace() || !hasData())
        return;
    adopt(secondWorkspace(), {}, Arrival::Swapped);
    emit worked();
}

const WorkspaceHandle& Workbench::secondWorkspace() const {
    return m_secondSet->workspace();
}

const WorkspaceHandle& Workbench::calibrationWorkspace() const {
    return m_secondSet->isCalibration() ? secondWorkspace() : m_workspace;
}

void Workbench::dropResults() {
    m_evaluating.cancel();
    m_inspector->clear();
    for (auto& channel : m_addedChannels)
        channel.cancel();
    m_scoreboard->clear();
    m_remembered.clear();
    m_impactSlices.clear();
    for (auto& entry : m_history)
        entry.evaluations.clear();
    forgetExamples();
    m_reviewedExamples = 0;
    m_labelWarning.clear();
}

void Workbench::adopt(WorkspaceHandle workspace, const QString& off, Arrival arrival) {
    const auto& next = infoOf(workspace);
    // A new test set for the same model keeps the mask and its history.
    const bool isSameModel = info() && info()->folder == next.folder && info()->layout.heads() == next.layout.heads();
    const bool keepsMetric = isSameModel && info()->availableMetrics() == next.availableMetrics();
    // True if the mask's kind of ablation cannot go on.
    const auto fallBackToZero = [&](HeadMask& mask) {
        const auto kind = mask.ablation().kind;
        const bool isUsable = needsReference(kind) ? arrival == Arrival::Swapped
                                                   : kind == AblationKind::Zero || next.hasCorruptedPrompts();
        if (!isUsable)
            mask.setAblation({});
        return !isUsable;
    };
    const bool keepsWeights = m_workspace && haveSameWeights(m_workspace, workspace);
    bool losesAblation = false, losesWeights = false;
    const auto carryOver = [&](HeadMask& mask, std::shared_ptr<const MaskOrigin>& origin) {
        if (!keepsWeights && origin) {
            auto unmeasured = std::make_shared<MaskOrigin>(*origin);
            unmeasured->headline = {};
            origin = std::move(unmeasured);
        }
        losesAblation = (fallBackToZero(mask) && isSameModel) || losesAblation;
        if (!keepsWeights && mask.weights()) {
            mask = mask.withOriginalWeights();
            losesWeights = isSameModel;
        }
    };
    for (auto& entry : m_history)
        carryOver(entry.mask, entry.origin);
    for (auto& named : m_namedMasks)
        carryOver(named.mask, named.origin);
    auto scored = m_scoreboard->mask();
    fallBackToZero(scored);
    const auto second = secondWorkspace();
    dropResults();
    m_secondSet->replace(arrival == Arrival::Swapped ? m_workspace : nullptr);
    if (arrival == Arrival::Opened) {
        m_ablationChoice->forgetReferenceSets();
        m_stored = {};
        m_staleness.clear();
    }

    // Views read the old workspace until opened() has told them of the new one.
    const auto previous = std::exchange(m_workspace, nullptr);
    if (!isSameModel) {
        m_undoStack.clear();
        m_history = {{}};
        m_namedMasks.clear();
        forgetHeads(next.layout);
        m_decoding = {};
    }
    m_metric = keepsMetric ? m_metric : next.availableMetrics().front();
    m_workspace = std::move(workspace);
    recallOnlyStored();
    announceWorkspace();
    if (arrival == Arrival::Opened)
        emit begun();
    // A swap keeps the scored mask, so that what was measured under it stays in view.
    m_scoreboard->rescoreUnder(arrival == Arrival::Swapped ? scored : mask());
    followMask();
    if (losesAblation)
        emit noted(
            tr("Edits that replaced heads now leave them zeroed: what stood in belonged to what was open before."));
    if (losesWeights)
        emit noted(tr("The model's files, device or precision are not those that the weights were fitted for, so every "
                      "edit has the original weights again."));
    if (!off.isEmpty())
        setMaskFromText(off, tr("Switch off %1").arg(off));
    if (second && isSameModel && arrival == Arrival::Opened && hasData())
        m_secondSet->open(dataRequestOf(second));
}

void Workbench::announceWorkspace() {
    emit opened();
    emit secondSetChanged();
    emit selectionChanged();
    emit badgesChanged();
}

void Workbench::pushMask(HeadMask mask, const QString& description, std::shared_ptr<const MaskOrigin> origin) {
    if (mask == this->mask())
        return;
    if (!origin && !mask.isEmpty())
        origin = currentEdit().origin;
    // The masks live in the history; the stack supplies the position in it, and the menu texts.
    m_history.resize(m_undoStack.index() + 1);
    m_history.push_back({std::move(mask), {}, std::move(origin)});
    m_undoStack.push(new QUndoCommand(description));
}

void Workbench::releaseWeights(int edit) {
    m_history[edit].mask = m_history[edit].mask.withOriginalWeights();
    m_history[edit].evaluations.clear();
}

void Workbench::nameMask(const std::string& name) {
    forgetNamedMask(name);
    m_namedMasks.push_back({name, mask(), currentEdit().origin});
}

void Workbench::applyNamedMask(const std::string& name) {
    const auto named = std::ranges::find(m_namedMasks, name, &NamedMask::name);
    if (named != m_namedMasks.end())
        pushMask(named->mask, tr("Apply %1").arg(menuText(toQString(name))), named->origin);
}

void Workbench::forgetNamedMask(const std::string& name) {
    std::erase_if(m_namedMasks, [&name](const NamedMask& named) { return named.name == name; });
    emit worked();
}

void Workbench::changeMask(const HeadMask& mask, const QString& description) {
    auto changed = mask;
    changed.setAblation(this->mask().ablation());
    auto origin = changed.isEmpty() ? nullptr : originAfterHandEdit(*this);
    pushMask(std::move(changed), description, std::move(origin));
}

void Workbench::changeAblation(const Ablation& ablation) {
    auto changed = mask();
    changed.setAblation(ablation);
    pushMask(std::move(changed), tr("Use %1 ablation").arg(QString::fromUtf8(ablationName(ablation.kind))));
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
    // From here on the history has them, and answers for their memory.
    std::erase_if(m_remembered, [](const Evaluation& known) { return known.mask.weights().has_value(); });
    m_inspector->rerun();
}

const std::optional<ScoreMap>& Workbench::scores(ScoreKind kind) const {
    return m_scoreboard->scores(kind);
}

bool Workbench::isScoring(ScoreKind kind) const {
    return m_scoreboard->isScoring(kind);
}

void Workbench::requestScore(ScoreKind kind) {
    m_scoreboard->request(kind);
}

const std::optional<Slice>& Workbench::slice() const {
    return m_scoreboard->slice();
}

void Workbench::exportTo(const ExportRequest& request, const WorkspaceHandle& set) {
    if (isExporting()) {
        emit failed(tr("An export is still running. Wait for it, or cancel it."));
        return;
    }
    emit movedOn();
    m_exporting.start<ExportReport>(
        "Exporting",
        [&](auto listener) {
            return m_session.exportCheckpoint(set ? set : m_workspace, request, std::move(listener));
        },
        [this](const ExportReport& report) { emit exported(report); });
}

std::optional<Progress> Workbench::activity() const {
    for (const auto* channel : {&m_opening, &m_exporting})
        if (channel->isRunning())
            return channel->progress();
    if (const auto& saving = m_studyKeeper->saving(); saving.isRunning())
        return saving.progress();
    if (!m_running.empty())
        return m_running.back()->progress();
    if (auto scoring = m_scoreboard->progress())
        return scoring;
    return m_inspector->channel().progress();
}

void Workbench::cancelActivity() {
    if (m_opening.isRunning()) {
        m_opening.cancel();
    } else if (isExporting()) {
        m_exporting.requestStop();
    } else if (m_studyKeeper->saving().isRunning()) {
        m_studyKeeper->saving().requestStop();
    } else if (!m_running.empty() && m_running.back() != &m_evaluating) {
        m_running.back()->cancel();
    } else if (isEvaluating() || m_scoreboard->progress()) {
        // These take turns on the engine, so to the user they are one piece of work.
        m_evaluating.cancel();
        m_scoreboard->cancel();
    } else {
        m_inspector->channel().cancel();
    }
}

std::optional<Progress> Workbench::requestedWork() const {
    if (isExporting())
        return m_exporting.progress();
    for (const auto* channel : m_running | std::views::reverse)
        if (m_requestedChannels.contains(channel))
            return channel->progress();
    return std::nullopt;
}

} // namespace headscope
