#include "app/gui/state/focus.h"

#include <utility>

namespace headscope {

void Focus::setCurrentHead(HeadId head) {
    m_currentHead = head;
    emit currentHeadChanged();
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

void Focus::forgetExamples() {
    m_badges.clear();
    m_currentExample = 0;
}

void Focus::forgetHeads(const HeadLayout& layout) {
    const auto heads = layout.heads();
    m_currentHead = heads.empty() ? HeadId() : heads.front();
    m_selection.clear();
}

} // namespace headscope
