#include "app/gui/state/document.h"

namespace headscope {

Document::Document(Notices& notices) : m_notices(notices) {
    connect(&m_undoStack, &QUndoStack::indexChanged, this, [this](int edit) {
        if (m_isReplacingHistory)
            return;
        m_study.currentEdit = edit;
        emit maskChanged();
        emit worked();
        emit m_notices.movedOn();
    });
    for (const auto signal : {&Document::metricChanged, &Document::decodingChanged})
        connect(this, signal, this, &Document::pruningDataChanged);
}

Document::~Document() {
    // A stack reports a change of index as it is destroyed.
    m_undoStack.disconnect();
}

void Document::setMetric(Metric metric) {
    if (std::exchange(m_study.metric, metric) != metric)
        emit metricChanged();
}

void Document::setBeam(int beam) {
    if (std::exchange(m_study.decoding.beam, beam) != beam)
        emit decodingChanged();
}

void Document::toggleLocks(const std::vector<HeadId>& heads) {
    if (std::ranges::all_of(heads, [this](HeadId head) { return m_study.locked.contains(head); }))
        std::erase_if(m_study.locked, [&heads](HeadId head) { return std::ranges::count(heads, head) > 0; });
    else
        m_study.locked.insert(heads.begin(), heads.end());
    emit locksChanged();
    emit worked();
}

void Document::setNote(HeadId head, const std::string& note) {
    if (note.empty())
        m_study.notes.erase(head);
    else
        m_study.notes[head] = note;
    emit worked();
}

void Document::setScoring(ScoringChoice choice) {
    m_study.scoring = std::move(choice);
    emit scoringChanged();
}

void Document::setPruningData(PruningData data) {
    m_study.pruningData = std::move(data);
    emit pruningDataChanged();
}

void Document::put(const std::shared_ptr<Analysis>& result) {
    m_study.put(result);
    emit resultChanged(&result->kind());
    if (!result->kind().key.empty())
        emit computed();
}

void Document::exchange(const Analysis& result, std::shared_ptr<const Analysis> successor) {
    *std::ranges::find(m_study.results, &result, &std::shared_ptr<const Analysis>::get) = std::move(successor);
}

void Document::drop(const ResultTest& isUnwanted) {
    std::set<const AnalysisKind*> kinds;
    std::erase_if(m_study.results, [&](const auto& result) {
        const bool goes = isUnwanted(*result);
        if (goes)
            kinds.insert(&result->kind());
        return goes;
    });
    for (const auto* kind : kinds)
        emit resultChanged(kind);
}

void Document::raise(const ResultTest& isShown) {
    std::ranges::stable_partition(m_study.results, [&isShown](const auto& result) { return !isShown(*result); });
}

} // namespace headscope
