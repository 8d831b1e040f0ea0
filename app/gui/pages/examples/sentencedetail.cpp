#include "app/gui/pages/examples/sentencedetail.h"

#include "widgets/look.h"

#include <QKeyEvent>

namespace headscope {
namespace {

/// Laying out more at once would stall the window.
constexpr int longestText = 30'000;

MarkedText sectionOf(const SentenceTable& table, int example, SentenceField field, const QPalette& palette) {
    if (!table.row(example) && !isFromFile(field))
        return {SentenceDetail::tr("(pending)")};
    auto marked = markedTextOf(table, example, field, palette);
    if (const auto excess = marked.text.size() - longestText; excess > 0) {
        marked.text.truncate(longestText);
        marked.text += SentenceDetail::tr("… (%1 more characters, which the CSV has)").arg(formatCount(excess));
        marked.marks.removeIf([](const auto& mark) { return mark.start + mark.length > longestText; });
    }
    return marked;
}

void insert(QTextCursor& cursor, const MarkedText& marked) {
    int written = 0;
    for (const auto& mark : marked.marks) {
        cursor.insertText(marked.text.mid(written, mark.start - written), {});
        cursor.insertText(marked.text.mid(mark.start, mark.length), mark.format);
        written = mark.start + mark.length;
    }
    cursor.insertText(marked.text.mid(written), {});
}

} // namespace

SentenceDetail::SentenceDetail(QWidget* parent) : QTextEdit(parent) {
    setAccessibleName(tr("The picked row's texts"));
    setReadOnly(true);
    setUndoRedoEnabled(false);
}

void SentenceDetail::showRow(const SentenceTable& table, int example) {
    decltype(m_sections) sections;
    for (const auto& column : table.columns()) {
        if (example >= table.size() || column.decimals || column.field == SentenceField::Flip)
            continue;
        auto title = toQString(column.title);
        if (sections.empty())
            title = tr("%1 of #%2, on line %3").arg(title).arg(example + 1).arg(table.info().examples[example].line);
        sections.emplace_back(title, sectionOf(table, example, column.field, palette()));
    }
    if (sections == m_sections)
        return;
    m_sections = std::move(sections);

    clear();
    QTextCharFormat heading;
    heading.setForeground(colourOf(Tone::Muted, palette()));
    QTextBlockFormat spaced;
    spaced.setTopMargin(5);
    QTextCursor cursor(document());
    cursor.beginEditBlock();
    for (const auto& [title, marked] : m_sections) {
        if (!cursor.atStart())
            cursor.insertBlock(spaced, {});
        cursor.insertText(title, heading);
        cursor.insertBlock({}, {});
        insert(cursor, marked);
    }
    cursor.endEditBlock();
    moveCursor(QTextCursor::Start);
}

bool SentenceDetail::event(QEvent* event) {
    // Otherwise the window's own shortcut would copy the mask.
    if (event->type() == QEvent::ShortcutOverride && textCursor().hasSelection() &&
        static_cast<QKeyEvent*>(event)->matches(QKeySequence::Copy)) {
        event->accept();
        return true;
    }
    if (event->type() == QEvent::PaletteChange)
        m_sections.clear();
    return QTextEdit::event(event);
}

} // namespace headscope
