#include "widgets/plots/excerptview.h"

#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QMouseEvent>
#include <QPainter>

namespace headscope {

ExcerptView::ExcerptView(QWidget* parent) : QWidget(parent) {
    setMouseTracking(true);
    QSizePolicy policy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    policy.setHeightForWidth(true);
    setSizePolicy(policy);
}

void ExcerptView::setExcerpts(Excerpts excerpts) {
    m_excerpts = std::move(excerpts);
    if (m_pointed && (m_pointed->first >= std::ssize(m_excerpts) ||
                      m_pointed->second >= std::ssize(m_excerpts[m_pointed->first].queries)))
        m_pointed.reset();
    updateGeometry();
    update();
}

ExcerptView::Layout ExcerptView::layOut(double width, std::size_t excerpts) const {
    const double line = fontMetrics().height() + spacing::tight;
    Layout layout;
    for (int number = 0; number < static_cast<int>(std::min(excerpts, m_excerpts.size())); ++number) {
        const auto& excerpt = m_excerpts[number];
        layout.headingTops.push_back(layout.height);
        layout.height += line;
        for (const auto* texts : {&excerpt.keys, &excerpt.queries}) {
            double x = 0;
            for (int index = 0; const auto& token : *texts) {
                // The gaps between tokens show the spaces well enough.
                auto text = toQString(token);
                const bool startsWord = text.size() > 1 && text.startsWith(u'▁');
                text = text.mid(startsWord ? 1 : 0);
                const double own = fontMetrics().horizontalAdvance(text) + spacing::tight;
                x += startsWord ? 2 : 0;
                if (x > 0 && x + own > width) {
                    x = 0;
                    layout.height += line;
                }
                layout.tokens.push_back({number, index++, texts == &excerpt.queries, texts == &excerpt.keyTokens(),
                                         text, QRectF(x, layout.height, own, line - 2)});
                x += own;
            }
            layout.height += texts->empty() ? 0 : line;
        }
        layout.height += spacing::tight;
    }
    return layout;
}

int ExcerptView::shownQuery(int excerpt) const {
    return m_pointed && m_pointed->first == excerpt && !isOnPaper(this) ? m_pointed->second
                                                                        : m_excerpts.at(excerpt).peak.query;
}

void ExcerptView::draw(QPainter& painter, const Layout& layout, const QRectF& area) const {
    const auto ink = colourOf(Tone::Plain, palette());
    painter.setFont(font());
    std::vector<std::vector<double>> weights;
    for (const double top : layout.headingTops) {
        const auto number = static_cast<int>(weights.size());
        const auto& excerpt = m_excerpts[number];
        const auto& own = weights.emplace_back(excerpt.weightsFrom(shownQuery(number)));
        const auto key =
            shownQuery(number) == excerpt.peak.query ? excerpt.peak.key : std::ranges::max_element(own) - own.begin();
        painter.setPen(colourOf(Tone::Muted, palette()));
        painter.drawText(QPointF(0, top + fontMetrics().ascent() + 2),
                         tr("%1: %2 from %3 to %4")
                             .arg(toQString(excerpt.heading), formatNumber(own[key], 2),
                                  toQString(excerpt.queries[shownQuery(number)]), toQString(excerpt.keyTokens()[key])));
    }
    for (const auto& [excerpt, index, isQuery, isKey, text, rect] : layout.tokens) {
        if (!rect.intersects(area))
            continue;
        if (const auto weight = static_cast<float>(isKey ? weights[excerpt][index] : 0); weight > 0)
            painter.fillRect(rect, blend(palette().color(QPalette::Window), isDark(palette()) ? 0xB36B00 : 0xF5A623,
                                         std::min(1.0F, weight)));
        painter.setPen(ink);
        painter.drawText(rect, Qt::AlignCenter, text);
        if (isQuery && index == shownQuery(excerpt))
            painter.drawRect(rect.adjusted(0.5, 0, -0.5, 0));
    }
}

void ExcerptView::paintEvent(QPaintEvent* event) {
    QPainter painter(this);
    draw(painter, layOut(width()), event->rect());
}

Figure ExcerptView::figure() {
    constexpr int paperWidth = 700, excerptsOnPaper = 6;
    return {.size = {paperWidth, qCeil(layOut(paperWidth, excerptsOnPaper).height)},
            .widget = this,
            .paint = [this](QPainter& painter, QSizeF area) {
                auto count = excerptsOnPaper;
                while (count > 1 && layOut(area.width(), count).height > area.height() + spacing::tight)
                    --count;
                draw(painter, layOut(area.width(), count), {{}, area});
            }};
}

void ExcerptView::mouseMoveEvent(QMouseEvent* event) {
    auto pointed = decltype(m_pointed)();
    for (const auto& token : tokens())
        if (token.isQuery && token.rect.adjusted(-1, -1, 1, 1).contains(event->position()))
            pointed = {token.excerpt, token.index};
    if (std::exchange(m_pointed, pointed) != pointed)
        update();
}

void ExcerptView::leaveEvent(QEvent*) {
    m_pointed.reset();
    update();
}

} // namespace headscope
