#include "app/gui/pages/tryit/replypane.h"

#include "engine/core/strings.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QKeyEvent>
#include <QLabel>
#include <QPlainTextEdit>

namespace headscope {

ReplyPane::ReplyPane(const QString& name, QWidget* parent)
    : QWidget(parent), m_title(headingLabel({})), m_text(new QPlainTextEdit), m_status(plainLabel({}, Tone::Muted)) {
    m_text->setObjectName(name);
    m_text->setReadOnly(true);
    m_text->setTabChangesFocus(true);
    m_text->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
    m_text->installEventFilter(this);
    m_text->viewport()->installEventFilter(this);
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
    m_reply = reply;
    m_showsTokens = showsTokens;
    m_text->viewport()->setCursor(reply.ids.empty() ? Qt::IBeamCursor : Qt::PointingHandCursor);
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
    m_text->setToolTip(reply.ids.empty() ? QString() : tr("Click a token to see which heads wrote it."));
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

std::optional<std::size_t> ReplyPane::tokenAt(int position) const {
    const auto bytes = static_cast<std::size_t>(m_text->toPlainText().left(position).toUtf8().size());
    for (std::size_t token = 0, end = 0; token < m_reply.ends.size(); ++token) {
        end = m_showsTokens ? end + m_reply.tokens[token].size() + 1 : m_reply.ends[token];
        if (bytes < end)
            return token;
    }
    return std::nullopt;
}

bool ReplyPane::eventFilter(QObject* watched, QEvent* event) {
    std::optional<std::size_t> token;
    if (const auto* click = static_cast<QMouseEvent*>(event);
        event->type() == QEvent::MouseButtonRelease && watched == m_text->viewport() &&
        click->button() == Qt::LeftButton && !m_text->textCursor().hasSelection()) {
        // The cursor goes to the nearer side of a character, and beside the text to a line's end.
        const auto cursor = m_text->cursorForPosition(click->pos());
        const auto edge = m_text->cursorRect(cursor);
        if (const int reach = fontMetrics().height(); edge.adjusted(-reach, 0, reach, 0).contains(click->pos()))
            token = tokenAt(std::max(0, cursor.position() - (click->pos().x() < edge.x() ? 1 : 0)));
    } else if (event->type() == QEvent::KeyPress && static_cast<QKeyEvent*>(event)->key() == Qt::Key_Return) {
        token = tokenAt(m_text->textCursor().position());
    }
    if (token)
        emit tokensPicked({m_reply.ids.begin(), m_reply.ids.begin() + static_cast<std::ptrdiff_t>(*token) + 1});
    return false;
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
