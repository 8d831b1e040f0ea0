#include "widgets/elidinglabel.h"

#include <QHelpEvent>
#include <QPainter>
#include <QStyle>
#include <QToolTip>
#include <ranges>

namespace headscope {

int ElidingLabel::textFlags() const {
    return static_cast<int>(alignment().toInt()) | (wordWrap() ? Qt::TextWordWrap : 0);
}

bool ElidingLabel::fits(const QString& words) const {
    const auto needed = fontMetrics().boundingRect(contentsRect(), textFlags(), words);
    // A text's height is rounded up, and one line always shows.
    const int height = std::max(contentsRect().height(), fontMetrics().height()) + fontMetrics().descent();
    return needed.width() <= contentsRect().width() && needed.height() <= height;
}

bool ElidingLabel::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip || !toolTip().isEmpty() || !isElided())
        return QLabel::event(event);
    QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(),
                       "<p style='white-space:pre-wrap'>" + text().toHtmlEscaped() + "</p>", this);
    return true;
}

void ElidingLabel::paintEvent(QPaintEvent* event) {
    if (!isElided())
        return QLabel::paintEvent(event);
    const auto shortened = [whole = text()](int length) { return whole.left(length).trimmed() + "…"; };
    const auto lengths = std::views::iota(1, static_cast<int>(text().size()) + 1);
    const int longest = *std::ranges::partition_point(lengths, [&](int length) { return fits(shortened(length)); }) - 1;
    QPainter painter(this);
    style()->drawItemText(&painter, contentsRect(), textFlags(), palette(), isEnabled(), shortened(longest),
                          foregroundRole());
}

} // namespace headscope
