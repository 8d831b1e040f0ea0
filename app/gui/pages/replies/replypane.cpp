#include "app/gui/pages/replies/replypane.h"

#include "engine/core/strings.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QLabel>
#include <QPlainTextEdit>

namespace headscope {

ReplyPane::ReplyPane(const QString& name, QWidget* parent)
    : QWidget(parent), m_title(headingLabel({})), m_text(new QPlainTextEdit), m_status(plainLabel({}, Tone::Muted)) {
    m_text->setObjectName(name);
    m_text->setReadOnly(true);
    m_text->setTabChangesFocus(true);
    m_text->setMinimumHeight(3 * fontMetrics().lineSpacing());
    m_status->setObjectName(name + "Status");
    for (auto* label : {m_title, m_status})
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* layout = columnIn(this, 2);
    layout->addWidget(m_title);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_status);
}

void ReplyPane::showReply(const QString& title, const Reply& reply, const Reply& other, bool showsTokens,
                          const QString& pending) {
    const auto textOf = [showsTokens](const Reply& own) {
        return toQString(showsTokens ? join(own.tokens, " ") : own.text);
    };
    m_title->setText(title);
    m_text->setAccessibleName(title);
    const auto text = textOf(reply);
    // Appending keeps the selection and the place to which the user has scrolled.
    if (const auto shown = m_text->toPlainText(); !shown.isEmpty() && text.startsWith(shown)) {
        QTextCursor end(m_text->document());
        end.movePosition(QTextCursor::End);
        end.insertText(text.mid(shown.size()));
    } else {
        m_text->setPlainText(text);
    }

    const auto theirs = textOf(other);
    const auto same = std::ranges::mismatch(text, theirs).in1 - text.begin();
    QTextEdit::ExtraSelection departure{QTextCursor(m_text->document())};
    departure.cursor.setPosition(std::min(static_cast<int>(same), m_text->document()->characterCount() - 1));
    departure.cursor.movePosition(QTextCursor::End, QTextCursor::KeepAnchor);
    departure.format.setBackground(blend(palette().color(QPalette::Base), colourOf(Tone::Caution, palette()), 0.18F));
    m_text->setExtraSelections(same < theirs.size() || other.isFinished ? QList{departure}
                                                                        : QList<QTextEdit::ExtraSelection>());

    const auto count = reply.ids.size() == 1 ? tr("1 token") : tr("%1 tokens").arg(formatCount(std::ssize(reply.ids)));
    m_status->setText(!reply.isFinished ? pending
                      : reply.wasCapped ? tr("%1, cut off at the limit").arg(count)
                                        : count);
    setTone(m_status, reply.isFinished && !reply.wasCapped ? Tone::Muted : Tone::Caution);
}

} // namespace headscope
