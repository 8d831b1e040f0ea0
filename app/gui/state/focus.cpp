#include "app/gui/state/focus.h"

#include <utility>

namespace headscope {

Focus::Focus(const Document& document) {
    // Longer than the pointer takes to cross a cell on its way to the inspector.
    m_rest.setInterval(450);
    m_rest.setSingleShot(true);
    connect(&m_rest, &QTimer::timeout, this, [this] { setCurrentHead(inspectedHead()); });
    connect(&document, &Document::opened, this, [this, &document] { followModel(*document.info()); });
    connect(&document, &Document::restored, this, [this, &document] { restore(document.study()); });
    // By then the maps have the new layout.
    for (const auto signal : {&Focus::selectionChanged, &Focus::badgesChanged})
        connect(&document, &Document::secondSetChanged, this, signal);
}

void Focus::followModel(const WorkspaceInfo& info) {
    m_pointedHead.reset();
    m_rest.stop();
    m_badges.clear();
    m_currentExample = 0;
    const auto heads = info.layout.heads();
    if (const std::pair model{info.folder, heads}; std::exchange(m_model, model) == model)
        return;
    m_currentHead = heads.empty() ? HeadId() : heads.front();
    m_selection.clear();
}

void Focus::restore(const Study& study) {
    setSelection(study.selection);
    if (study.currentHead && std::ranges::count(m_model.second, *study.currentHead) > 0)
        setCurrentHead(*study.currentHead);
    // The file of examples may have shrunk since.
    if (study.currentExample > 0 && study.currentExample < std::ssize(infoOf(study.sets.front()).examples))
        setCurrentExample(study.currentExample);
}

void Focus::setTrialSample(int size) {
    if (std::exchange(m_trialSample, size) != size)
        emit trialSampleChanged();
}

void Focus::setCurrentHead(HeadId head) {
    m_currentHead = head;
    m_pointedHead.reset();
    m_rest.stop();
    emit currentHeadChanged();
    emit inspectedHeadChanged();
}

void Focus::pointAt(std::optional<HeadId> head) {
    m_pointedHead = head;
    head ? m_rest.start() : m_rest.stop();
    emit inspectedHeadChanged();
}

void Focus::setSelection(std::set<HeadId> heads) {
    if (heads == m_selection)
        return;
    m_selection = std::move(heads);
    emit selectionChanged();
}

void Focus::setBadges(std::map<HeadId, QString> badges) {
    m_badges = std::move(badges);
    emit badgesChanged();
}

void Focus::setCurrentExample(int index) {
    if (std::exchange(m_currentExample, index) != index)
        emit currentExampleChanged();
}

void Focus::showAttention(HeadId head) {
    setCurrentHead(head);
    emit attentionRequested(head);
}

void Focus::showEvidence(HeadId head) {
    setCurrentHead(head);
    emit evidenceRequested(head);
}

void Focus::showExample(int index) {
    setCurrentExample(index);
    emit exampleRequested(index);
}

} // namespace headscope
