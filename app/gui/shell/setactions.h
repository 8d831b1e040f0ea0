#pragma once

#include "app/gui/state/desk.h"
#include "widgets/look.h"

class QAction;

namespace headscope {

class MessageBar;

/// The menu entries that add a set to the study and swap or close the second, and the messages that opening one brings.
class SetActions : public QObject {
    Q_OBJECT

public:
    /// `window` owns this and its dialog.
    SetActions(Desk& desk, MessageBar& messages, QWidget* window);

    const QList<QAction*>& actions() const { return m_actions; }

private:
    void showDialog();
    void showNotes();
    void reviewLabels();
    void offerLabels(const QString& message, const std::optional<LabelOffer>& offer, DataRequest request, Tone tone);

    Desk& m_desk;
    MessageBar& m_messages;
    QWidget* m_window;
    QList<QAction*> m_actions;
    bool m_hasDoubtedLabels = false;
};

} // namespace headscope
