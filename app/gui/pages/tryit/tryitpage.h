#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QSplitter;
class QTabBar;

namespace headscope {

class AttentionInput;
class AttentionOutputs;
class AttentionSection;
class ChatHistory;
class PageHeader;
class RepliesView;

/// One text, picked or typed: what the original and the edited model make of it, and below that their attention.
class TryItPage : public QWidget {
    Q_OBJECT

public:
    explicit TryItPage(Desk& desk, QWidget* parent = nullptr);

private:
    void followModel();
    void followText();
    void showReplies();
    bool showsReplies() const;
    void showOutputs();
    void showHeader();

    Desk& m_desk;
    PageHeader* m_header;
    ChatHistory* m_chat;
    AttentionInput* m_input;
    QTabBar* m_kind;
    RepliesView* m_replies;
    AttentionOutputs* m_outputs;
    AttentionSection* m_attention;
    QSplitter* m_splitter;
};

} // namespace headscope
