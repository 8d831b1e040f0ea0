#pragma once

#include "app/gui/state/desk.h"

#include <QAction>

namespace headscope {

class MessageBar;

/// Shows what there is to know about the open model and its test set: once unasked, and again when it is triggered.
class NotesAction : public QAction {
    Q_OBJECT

public:
    NotesAction(Desk& desk, MessageBar& messages, QObject* parent);

signals:
    /// The user has accepted other labels for the open test set.
    void reopeningWanted(const headscope::OpenRequest& request);

private:
    void takeLabelReview();
    /// After the label warning, if there is one.
    QStringList notes() const;
    void countNotes();
    void showNotes();

    Desk& m_desk;
    MessageBar& m_messages;
    QString m_labelWarning;
    std::optional<LabelOffer> m_betterLabels;
    bool m_hasShownWarning = false;
};

} // namespace headscope
