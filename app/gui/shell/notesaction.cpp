#include "app/gui/shell/notesaction.h"

#include "widgets/controlnames.h"
#include "widgets/messagebar.h"

namespace headscope {

NotesAction::NotesAction(Desk& desk, MessageBar& messages, QObject* parent)
    : QAction(tr("&Notes on this model and test set"), parent), m_desk(desk), m_messages(messages) {
    setObjectName("notes");
    setVisible(false);
    connect(this, &QAction::triggered, this, &NotesAction::showNotes);
    connect(&desk.impact, &LiveImpact::changed, this, &NotesAction::takeLabelReview);
    connect(&desk.document, &Document::opened, this, [this] {
        m_labelWarning.clear();
        m_betterLabels.reset();
        m_hasShownWarning = false;
        countNotes();
        showNotes();
    });
}

void NotesAction::takeLabelReview() {
    const auto* review = labelReviewOf(m_desk.document.study(), m_desk.document.workspace());
    if (!review || toQString(review->labelWarning) == m_labelWarning)
        return;
    const bool isShowing = !m_labelWarning.isEmpty() && m_messages.text().startsWith(withControlNames(m_labelWarning));
    m_labelWarning = toQString(review->labelWarning);
    m_betterLabels = review->betterLabels;
    countNotes();
    // A warning that is showing follows the running estimate; one that was dismissed does not come back.
    if (isShowing || (!m_labelWarning.isEmpty() && !std::exchange(m_hasShownWarning, true)))
        showNotes();
}

QStringList NotesAction::notes() const {
    auto notes = toQStrings(m_desk.document.info()->notes);
    if (!m_labelWarning.isEmpty())
        notes.prepend(m_labelWarning);
    return notes;
}

void NotesAction::countNotes() {
    setVisible(!notes().isEmpty());
    setText(tr("&Notes on this model and test set (%1)").arg(notes().size()));
}

void NotesAction::showNotes() {
    if (notes().isEmpty()) {
        // A button of the previous workspace's message would reopen that one.
        m_messages.hide();
        return;
    }
    m_messages.showMessage(notes().join('\n'), Tone::Caution);
    if (m_labelWarning.isEmpty())
        m_messages.allowLeaving();
    if (!m_betterLabels)
        return;
    auto request = m_desk.document.info()->request;
    request.data.labels = m_betterLabels->labels;
    m_messages.offerLabels(*m_betterLabels, [this, request] { emit reopeningWanted(request); });
}

} // namespace headscope
