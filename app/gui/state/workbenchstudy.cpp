// What the workbench gives to a study, and takes from one.
#include "app/gui/state/ablationchoice.h"
#include "app/gui/state/scoreboard.h"
#include "app/gui/state/secondset.h"
#include "app/gui/state/workbench.h"

namespace headscope {

Study Workbench::snapshot() {
    Study study{.sets = {m_workspace},
                .metric = m_metric,
                .decoding = m_decoding,
                .history = {},
                .currentEdit = m_undoStack.index(),
                .namedMasks = m_namedMasks,
                .selection = selection(),
                .currentHead = currentHead(),
                .currentExample = currentExample(),
                .results = m_stored,
                .staleness = m_staleness};
    if (secondWorkspace())
        study.sets.push_back(secondWorkspace());
    auto& evaluations = study.results.evaluations;
    for (int edit = 0; const auto& entry : m_history) {
        study.history.push_back({m_undoStack.text(edit++ - 1).toStdString(), entry.mask, entry.origin});
        for (const auto& [metric, evaluation] : entry.evaluations)
            evaluations.push_back({m_workspace, m_decoding, *evaluation});
    }
    // A named mask keeps its figure when the history drops its edit.
    for (const auto& known : m_remembered)
        if (std::ranges::count(m_namedMasks, known.mask, &NamedMask::mask) > 0)
            evaluations.push_back({m_workspace, m_decoding, known});
    emit saving(study);
    return study;
}

void Workbench::restore(Study study) {
    // Views read the old workspaces until opened() has told them of the new ones.
    const std::array previous{m_workspace, secondWorkspace()};
    dropResults();
    m_secondSet->replace(study.sets.size() > 1 ? study.sets.back() : nullptr);
    m_workspace = nullptr;
    m_undoStack.clear();
    m_history.clear();
    for (const auto& [description, mask, origin] : study.history) {
        if (!m_history.empty())
            m_undoStack.push(new QUndoCommand(QString::fromStdString(description)));
        m_history.push_back({mask, {}, origin});
    }
    m_undoStack.setIndex(study.currentEdit);

    m_workspace = study.sets.front();
    forgetHeads(info()->layout);
    const auto metrics = info()->availableMetrics();
    m_metric = std::ranges::count(metrics, study.metric) > 0 ? study.metric : metrics.front();
    m_decoding = study.decoding;
    m_namedMasks = study.namedMasks;
    m_staleness = study.staleness;
    // The views own the other kinds, which the user can clear there.
    m_stored = {.evaluations = study.results.evaluations};
    keepInStudy(study.results);
    announceWorkspace();
    // Views have offered what they still hold, which after Recompute is stale.
    recallOnlyStored();
    emit restored(study);
    setSelection(study.selection);
    if (study.currentHead && std::ranges::count(info()->layout.heads(), *study.currentHead) > 0)
        setCurrentHead(*study.currentHead);
    // The file of examples may have shrunk since.
    if (study.currentExample > 0 && study.currentExample < std::ssize(info()->examples))
        setCurrentExample(study.currentExample);
    m_scoreboard->restore(study.scoring.value_or(ScoringChoice{.mask = mask()}));
    followMask();
    if (const auto& known = evaluation(); known && known->isComplete())
        emit labelsReviewed(*known);
}

void Workbench::keepInStudy(const Results& results) {
    m_stored.append({.scores = results.scores,
                     .randomMasks = results.randomMasks,
                     .roles = results.roles,
                     .sentences = results.sentences});
    m_stored.dropOutdated();
}

void Workbench::recallOnlyStored() {
    m_remembered.clear();
    for (auto& entry : m_history)
        entry.evaluations.clear();
    for (const auto& [set, decoding, evaluation] : m_stored.evaluations) {
        if (set != m_workspace || decoding != m_decoding)
            continue;
        if (!evaluation.mask.weights())
            remember(evaluation);
        for (auto& entry : m_history)
            if (answers(evaluation, entry))
                entry.evaluations[evaluation.estimates.front().metric] = evaluation;
    }
}

} // namespace headscope
