// How the document takes other models and test sets, and what it keeps of the last.

#include "app/gui/state/calibration.h"
#include "app/gui/state/document.h"
#include "app/gui/state/paths.h"
#include "widgets/look.h"

#include <QScopedValueRollback>

namespace headscope {
namespace {

/// Whether the mask's kind of ablation could not go on, and has given way to zeros.
bool fallBackToZero(HeadMask& mask, const WorkspaceInfo& next, bool keepsReferences) {
    const auto kind = mask.ablation().kind;
    const bool isUsable =
        needsReference(kind) ? keepsReferences : kind == AblationKind::Zero || next.hasCorruptedPrompts();
    if (!isUsable)
        mask.setAblation({});
    return !isUsable;
}

/// Fits the masks to the study's first set. Returns what the user should know of that.
QStringList carryMasksOver(Study& study, bool keepsWeights, bool keepsReferences) {
    QStringList losses;
    for (auto* masks : {&study.history, &study.namedMasks}) {
        for (auto& [name, mask, origin] : *masks) {
            if (fallBackToZero(mask, infoOf(study.sets.front()), keepsReferences))
                losses << Document::tr(
                    "Edits that replaced heads now leave them zeroed: what stood in belonged to what was open before.");
            if (!keepsWeights && origin) {
                auto unmeasured = std::make_shared<MaskOrigin>(*origin);
                unmeasured->headline = {};
                origin = std::move(unmeasured);
            }
            if (!keepsWeights && mask.weights()) {
                mask = mask.withOriginalWeights();
                losses << Document::tr("The model's files, device or precision are not those that the weights were "
                                       "fitted for, so every edit has the original weights again.");
            }
        }
    }
    losses.removeDuplicates();
    return losses;
}

/// The study's own if its sets allow that, and otherwise their default.
PruningData pruningDataFor(const Study& study) {
    const auto choices = pruningChoicesOf(study);
    return study.pruningData && std::ranges::count(choices, *study.pruningData) > 0 ? *study.pruningData
                                                                                    : choices.front();
}

} // namespace

QString Document::nameOf(const WorkspaceHandle& set) const {
    const auto& own = infoOf(set).request;
    auto name = fromPath(own.data.path.filename());
    const auto sibling = set == secondSet() ? workspace() : secondSet();
    if (!sibling || infoOf(sibling).request.data.path.filename() != own.data.path.filename())
        return name;
    const auto& other = infoOf(sibling).request;
    if (const auto folder = own.data.path.parent_path().filename(); folder != other.data.path.parent_path().filename())
        return fromPath(folder / own.data.path.filename());
    if (!own.data.references.empty() && !other.data.references.empty() &&
        own.data.references.front().filename() != other.data.references.front().filename())
        return name + " → " + fromPath(own.data.references.front().filename());
    if (own.prefix != other.prefix)
        return own.prefix.empty() ? tr("%1 without a prefix").arg(name)
                                  : tr("%1 after \"%2\"").arg(name, toQString(own.prefix));
    return (set == secondSet() ? tr("%1 (second)") : tr("%1 (first)")).arg(name);
}

void Document::begin(const WorkspaceHandle& workspace) {
    takeFirstSet(workspace, Arrival::Begun);
}

void Document::addFirstSet(const WorkspaceHandle& workspace) {
    takeFirstSet(workspace, Arrival::Continued);
    emit computed();
}

void Document::takeFirstSet(const WorkspaceHandle& workspace, Arrival arrival) {
    const auto& next = infoOf(workspace);
    Study study{.sets = {workspace},
                .metric = next.availableMetrics().front(),
                .pruningData = PruningData{.examples = m_study.pruningData->examples}};
    QStringList losses;
    if (info() && info()->folder == next.folder && info()->layout.heads() == next.layout.heads()) {
        const bool keepsWeights = haveSameWeights(this->workspace(), workspace);
        if (info()->availableMetrics() == next.availableMetrics())
            study.metric = m_study.metric;
        study.decoding = m_study.decoding;
        study.history = m_study.history;
        study.currentEdit = m_study.currentEdit;
        study.namedMasks = m_study.namedMasks;
        study.locked = m_study.locked;
        study.notes = m_study.notes;
        losses = carryMasksOver(study, keepsWeights, false);
        for (const auto& result : m_study.results)
            if (const auto moved = result->clone(); keepsWeights && moved->moveTo(workspace))
                study.put(moved);
    }
    study.scoring = {study.history[study.currentEdit].mask, scoring().sample, scoring().isPerToken};
    adopt(std::move(study), arrival);
    if (!losses.isEmpty())
        emit m_notices.noted(losses.join('\n'));
}

void Document::restore(Study study) {
    study.metric = infoOf(study.sets.front()).metricLike(study.metric);
    if (!study.scoring)
        study.scoring = {study.history[study.currentEdit].mask};
    adopt(std::move(study), Arrival::Restored);
}

void Document::swapSets() {
    if (!secondSet() || !hasData())
        return;
    auto study = m_study;
    std::ranges::reverse(study.sets);
    const auto& next = infoOf(study.sets.front());
    const auto losses = carryMasksOver(study, true, true);
    study.metric = next.metricLike(study.metric);
    // The scored mask stays, so that what was measured under it stays in view.
    study.scoring = {scoring().mask, scoring().sample, scoring().isPerToken};
    fallBackToZero(study.scoring->mask, next, true);
    study.pruningData = pruningChoicesOf(study).front();
    adopt(std::move(study), Arrival::Continued);
    if (!losses.isEmpty())
        emit m_notices.noted(losses.join('\n'));
    emit worked();
}

void Document::adopt(Study study, Arrival arrival) {
    emit leaving();
    study.pruningData = pruningDataFor(study);
    std::erase_if(study.results, [](const auto& result) { return result->kind().key.empty(); });
    // Pages read the old sets until they have been told of the new ones.
    const auto previous = std::exchange(m_study, std::move(study));
    {
        const QScopedValueRollback replacing(m_isReplacingHistory, true);
        m_undoStack.clear();
        for (std::size_t edit = 1; edit < m_study.history.size(); ++edit)
            m_undoStack.push(new QUndoCommand(toQString(m_study.history[edit].name)));
        m_undoStack.setIndex(m_study.currentEdit);
    }
    emit opened();
    emit secondSetChanged();
    if (arrival == Arrival::Begun)
        emit begun();
    else if (arrival == Arrival::Restored)
        emit restored();
    emit locksChanged();
    emit pruningDataChanged();
    emit scoringChanged();
    emit maskChanged();
}

void Document::setSecondSet(const WorkspaceHandle& set) {
    const auto previous = secondSet();
    m_study.sets.resize(1);
    if (set)
        m_study.sets.push_back(set);
    for (auto& reference : m_study.references)
        if (reference.set == previous)
            reference.set = nullptr;
    m_study.pruningData = pruningChoicesOf(m_study).front();
    const bool wasScored = scoring().isOnSecondSet;
    if (wasScored)
        m_study.scoring = {mask(), scoring().sample, scoring().isPerToken, set != nullptr};
    emit secondSetChanged();
    const auto results = m_study.results;
    drop([this](const Analysis& result) { return !m_study.hasSetsOf(result); });
    for (const auto& result : results)
        if (const auto moved = result->clone();
            result->subject.set == previous && moved->moveTo(workspace()) && !m_study.answerTo(*moved))
            put(moved);
    emit pruningDataChanged();
    if (wasScored)
        emit scoringChanged();
    emit computed();
}

} // namespace headscope
