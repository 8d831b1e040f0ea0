#pragma once

#include "app/gui/state/workbench.h"
#include "widgets/look.h"

class QMenu;

namespace headscope {

class MessageBar;

/// The menu entries that open, swap and close the second test set, and the messages that opening it brings.
class SecondSetActions : public QObject {
    Q_OBJECT

public:
    /// `window` owns this and its dialog.
    SecondSetActions(Workbench& workbench, MessageBar& messages, QMenu& menu, QWidget* window);

private:
    void showDialog();
    void showNotes();
    void offerLabels(const QString& message, const std::optional<LabelOffer>& offer, DataRequest request, Tone tone);

    Workbench& m_workbench;
    MessageBar& m_messages;
    QWidget* m_window;
};

} // namespace headscope
