#include "app/gui/pages/tryit/chathistory.h"

#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QLabel>
#include <QPlainTextEdit>
#include <QToolButton>

namespace headscope {

ChatHistory::ChatHistory(QWidget* parent) : QWidget(parent), m_text(new QPlainTextEdit) {
    auto* title = headingLabel(tr("Chat so far"));
    m_text->setObjectName("chatHistory");
    m_text->setAccessibleName(title->text());
    m_text->setToolTip(tr("Both models read this, with the original's replies, before your text"));
    m_text->setReadOnly(true);
    m_text->setTabChangesFocus(true);
    m_text->setMinimumHeight(2 * fontMetrics().lineSpacing());
    auto* restart = quietButton("newChat", tr("New chat"));
    restart->setToolTip(tr("Forgets these exchanges, and asks your text alone"));
    connect(restart, &QToolButton::clicked, this, [this] {
        clear();
        emit restarted();
    });
    auto* heading = new QHBoxLayout;
    heading->addWidget(title, 1);
    heading->addWidget(restart);
    auto* layout = columnIn(this, spacing::tight);
    layout->addLayout(heading);
    layout->addWidget(m_text, 1);
    hide();
}

void ChatHistory::add(const std::string& message, const std::string& reply) {
    m_turns.insert(m_turns.end(), {message, reply});
    m_text->appendPlainText(tr("You: %1\nOriginal: %2").arg(toQString(message), toQString(reply)));
    show();
}

void ChatHistory::clear() {
    m_turns.clear();
    m_text->clear();
    hide();
}

} // namespace headscope
