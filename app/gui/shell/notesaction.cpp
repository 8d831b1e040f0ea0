#include "app/gui/shell/notesaction.h"

#include "widgets/messagebar.h"

namespace headscope {

NotesAction::NotesAction(Workbench& workbench, MessageBar& messages, QObject* parent)
    : QAction(tr("&Notes on this model and test set"), parent), m_workbench(workbench), m_messages(messages) {
    setObjectName("notes");
    setVisible(false);
    connect(this, &QAction::triggered, this, &NotesAction::showNotes);
    connect(&workbench, &Workbench::labelsReviewed, this, &NotesAction::takeLabelReview);
    connect(&workbench, &Workbench::opened, this, [this] {
        m_labelWarning.clear();
        m_betterLabels.reset();
        m_hasShownWarning = false;
        countNotes();
        showNotes();
    });
}

void NotesAction::takeLabelReview(const Evaluation& evaluation) {
    const bool isShowing = !m_labelWarning.isEmpty() && m_messages.text().startsWith(m_labelWarning);
    m_labelWarning = toQString(evaluation.labelWarning);
    m_betterLabels = evaluation.betterLabels;
    countNotes();
    // A warning that is showing follows the running estimate; one that was dismissed does not come back.
    if (isShowing || (!m_labelWarning.isEmpty() && !std::exchange(m_hasShownWarning, true)))
        showNotes();
}

QStringList NotesAction::notes() const {
    auto notes = toQStrings(m_workbench.info()->notes);
    if (!m_labelWarning.isEmpty())
        notes.prepend(m_labelWarning);
    return notes;
}

void NotesAction::countNotes() {
    setVisible(!notes().isEmpty());
    setIconText(tr("Notes (%1)").arg(notes().size()));
}

void NotesAction::showNotes() {
    if (notes().isEmpty()) {
        // A button of the previous workspace's message would reopen that one.
        m_messages.hide();
        return;
    }
    m_messages.showMessage(notes().join('\n'), Tone::Caution);
    if (!m_betterLabels)
        return;
    auto request = m_workbench.info()->request;
    request.data.labels = m_betterLabels->labels;
    m_messages.offerLabels(*m_betterLabels, [this, request] { emit reopeningWanted(request); });
}

} // namespace headscope
