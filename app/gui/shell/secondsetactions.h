#pragma once

#include "app/gui/state/desk.h"
#include "widgets/look.h"

class QMenu;

namespace headscope {

class MessageBar;

/// The menu entries that open, swap and close the second test set, and the messages that opening it brings.
class SecondSetActions : public QObject {
    Q_OBJECT

public:
    /// `window` owns this and its dialog.
    SecondSetActions(Desk& desk, MessageBar& messages, QMenu& menu, QWidget* window);

private:
    void showDialog();
    void showNotes();
    void reviewLabels();
    void offerLabels(const QString& message, const std::optional<LabelOffer>& offer, DataRequest request, Tone tone);

    Desk& m_desk;
    MessageBar& m_messages;
    QWidget* m_window;
    bool m_hasDoubtedLabels = false;
};

} // namespace headscope
