#include "app/gui/pages/examples/sentencedelegate.h"

#include "app/gui/pages/examples/markedtext.h"
#include "app/gui/pages/examples/sentencemodel.h"
#include "widgets/look.h"

#include <QApplication>
#include <QPainter>

namespace headscope {
namespace {

constexpr QChar ellipsis(0x2026);
/// Characters kept before a change that would otherwise lie beyond the cell.
constexpr int leadIn = 14;

/// Returns how many characters fit.
int layOut(QTextLayout& layout, const MarkedText& marked, int width, int ellipsisWidth) {
    // No more than this can fit, so a huge text costs no more than a long one.
    auto text = marked.text.left(SentenceDelegate::lines * width / 3);
    layout.setText(text.replace('\n', QChar(0x21B5)).replace('\r', ' ').replace('\t', ' '));
    layout.setFormats(marked.marks);
    layout.beginLayout();
    int fitted = 0;
    for (int number = 0; number < SentenceDelegate::lines; ++number) {
        auto line = layout.createLine();
        if (!line.isValid())
            break;
        const int reserved = number + 1 == SentenceDelegate::lines ? ellipsisWidth : 0;
        const bool isRightToLeft = layout.textOption().textDirection() == Qt::RightToLeft;
        line.setLineWidth(width - reserved);
        line.setPosition(QPointF(isRightToLeft ? reserved : 0, number * QFontMetrics(layout.font()).height()));
        fitted = line.textStart() + line.textLength();
    }
    layout.endLayout();
    return fitted;
}

void skipToFirstChange(MarkedText& marked) {
    const int change = marked.marks.front().start;
    int start = std::max(0, change - leadIn);
    if (const auto space = static_cast<int>(marked.text.indexOf(' ', start)); space >= 0 && space < change - 1)
        start = space + 1;
    else if (marked.text[start].isLowSurrogate())
        ++start;
    marked.text = ellipsis + marked.text.mid(start);
    for (auto& mark : marked.marks)
        mark.start += 1 - start;
}

void drawWrapped(QPainter& painter, const QRect& area, MarkedText marked) {
    const bool isRightToLeft = marked.text.isRightToLeft();
    QTextOption option(isRightToLeft ? Qt::AlignRight : Qt::AlignLeft);
    option.setTextDirection(isRightToLeft ? Qt::RightToLeft : Qt::LeftToRight);
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    QTextLayout layout({}, painter.font());
    layout.setTextOption(option);
    layout.setCacheEnabled(true);
    const auto metrics = painter.fontMetrics();
    const int ellipsisWidth = metrics.horizontalAdvance(ellipsis);
    int fitted = layOut(layout, marked, area.width(), ellipsisWidth);
    if (fitted < marked.text.size() && !marked.marks.isEmpty() &&
        marked.marks.front().start > std::max(leadIn, fitted * 3 / 4)) {
        skipToFirstChange(marked);
        fitted = layOut(layout, marked, area.width(), ellipsisWidth);
    }
    if (layout.lineCount() == 0)
        return;
    const QPointF corner(area.left(), area.top() + (area.height() - layout.lineCount() * metrics.height()) / 2.0);
    layout.draw(&painter, corner);
    if (fitted < marked.text.size()) {
        const auto last = layout.lineAt(layout.lineCount() - 1);
        const auto end = isRightToLeft ? last.naturalTextRect().left() - ellipsisWidth : last.naturalTextRect().right();
        painter.drawText(corner + QPointF(end, last.y() + last.ascent()), ellipsis);
    }
}

Tone toneOf(const SentenceRow* row, SentenceField field) {
    if (!row || field == SentenceField::Number)
        return Tone::Muted;
    if (field == SentenceField::Flip && row->flip == Flip::RightToWrong)
        return Tone::Bad;
    return field == SentenceField::Flip && row->flip == Flip::WrongToRight ? Tone::Good : Tone::Plain;
}

} // namespace

void SentenceDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const {
    const auto* style = option.widget ? option.widget->style() : QApplication::style();
    style->drawControl(QStyle::CE_ItemViewItem, &option, painter, option.widget);

    const auto& table = m_model.table();
    const auto& column = table.columns()[index.column()];
    const int example = m_model.exampleAt(index.row());
    const auto* row = table.row(example);
    auto marked = column.decimals || !row ? MarkedText{index.data().toString()}
                                          : markedTextOf(table, example, column.field, option.palette);
    const bool isEmptyOutput =
        marked.text.isEmpty() && (column.field == SentenceField::Before || column.field == SentenceField::After);
    if (isEmptyOutput)
        marked.text = SentenceModel::tr("(empty)");

    painter->save();
    painter->setClipRect(option.rect, Qt::IntersectClip);
    auto font = option.font;
    font.setItalic(!row || isEmptyOutput);
    painter->setFont(font);
    const auto tone = isEmptyOutput ? Tone::Muted : toneOf(row, column.field);
    if (option.state.testFlag(QStyle::State_Selected))
        painter->setPen(option.palette.color(QPalette::HighlightedText));
    else
        painter->setPen(tone == Tone::Plain ? option.palette.color(QPalette::Text) : colourOf(tone, option.palette));
    const auto area = option.rect.adjusted(margin, 0, -margin, 0);
    if (column.decimals)
        painter->drawText(area, Qt::AlignRight | Qt::AlignVCenter,
                          painter->fontMetrics().elidedText(marked.text, Qt::ElideRight, area.width()));
    else if (area.width() > 0)
        drawWrapped(*painter, area, std::move(marked));
    painter->restore();
}

} // namespace headscope
