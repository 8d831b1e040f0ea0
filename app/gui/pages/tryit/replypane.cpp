#include "app/gui/pages/tryit/replypane.h"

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
    m_text->setMinimumHeight(2 * fontMetrics().lineSpacing());
    m_status->setObjectName(name + "Status");
    for (auto* label : {m_title, m_status})
        label->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* layout = columnIn(this, spacing::tight);
    m_title->setFixedHeight(fontMetrics().height() + spacing::usual);
    layout->addWidget(m_title);
    layout->addWidget(m_text, 1);
    layout->addWidget(m_status);
}

void ReplyPane::showReply(const QString& title, const Reply& reply, const Reply& other, bool showsTokens,
                          const QString& pending) {
    const auto textOf = [showsTokens](const Reply& own) {
        return toQString(showsTokens ? join(own.tokens, " ") : own.text);
    };
    setTitle(title);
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
    const auto departure = mark(static_cast<int>(same), static_cast<int>(text.size()), Tone::Caution);
    m_text->setExtraSelections(same < theirs.size() || other.isFinished ? QList{departure}
                                                                        : QList<QTextEdit::ExtraSelection>());

    const auto count = reply.ids.size() == 1 ? tr("1 token") : tr("%1 tokens").arg(formatCount(std::ssize(reply.ids)));
    m_status->setText(!reply.isFinished ? pending
                      : reply.wasCapped ? tr("%1, cut off at the limit").arg(count)
                                        : count);
    setTone(m_status, reply.isFinished && !reply.wasCapped ? Tone::Muted : Tone::Caution);
}

void ReplyPane::showOutput(const QString& title, const std::vector<DiffPart>& parts, Tone markTone) {
    QString text;
    std::vector<std::pair<int, int>> changes;
    for (const auto& part : parts) {
        const auto start = text.size();
        text += toQString(part.text);
        if (part.isChanged)
            changes.emplace_back(start, text.size());
    }
    setTitle(title);
    m_text->setPlainText(text);
    QList<QTextEdit::ExtraSelection> marks;
    for (const auto& [from, to] : changes)
        marks << mark(from, to, markTone);
    m_text->setExtraSelections(marks);
    m_status->hide();
}

void ReplyPane::setTitle(const QString& title) {
    m_title->setText(title);
    m_text->setAccessibleName(title);
}

QTextEdit::ExtraSelection ReplyPane::mark(int from, int to, Tone tone) const {
    const int last = m_text->document()->characterCount() - 1;
    QTextEdit::ExtraSelection selection{QTextCursor(m_text->document())};
    selection.cursor.setPosition(std::min(from, last));
    selection.cursor.setPosition(std::min(to, last), QTextCursor::KeepAnchor);
    selection.format.setBackground(blend(palette().color(QPalette::Base), colourOf(tone, palette()), 0.22F));
    return selection;
}

} // namespace headscope
