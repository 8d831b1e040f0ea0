#include "app/gui/pages/tryit/attentionlines.h"
#include "widgets/look.h"

#include <QPainter>

// How AttentionLines draws.
namespace headscope {
namespace {

constexpr double slant = 50;
constexpr double sineOfSlant = 0.766;
constexpr double tokenGap = 4;
constexpr double scaleWidth = 68;
/// Longer lines are no clearer.
constexpr double longestDrop = 320;
/// Wide, smooth lines are many times slower than plain ones.
constexpr int mostWideLines = 120;

/// The part between two verticals, because SVG ignores the painter's clipping.
std::optional<QLineF> clipped(const QLineF& line, double left, double right) {
    if (std::max(line.x1(), line.x2()) < left || std::min(line.x1(), line.x2()) > right)
        return std::nullopt;
    const auto inside = [&](const QPointF& end) {
        if (end.x() >= left && end.x() <= right)
            return end;
        return line.pointAt((std::clamp(end.x(), left, right) - line.x1()) / line.dx());
    };
    return QLineF(inside(line.p1()), inside(line.p2()));
}

} // namespace

bool AttentionLines::isSlanted(const Row& row, double width) const {
    return (row.widestLabel + tokenGap) * row.size() * m_stretch.length > width;
}

QRectF AttentionLines::lineArea(QSizeF size) const {
    constexpr double leftMargin = 36;
    const double width = std::max(size.width() - leftMargin - scaleWidth, 1.0);
    const auto roomFor = [&](const Row& row) {
        const double line = fontMetrics().height();
        const double slanted = std::min(row.widestLabel * sineOfSlant + line / 2, size.height() * 0.28);
        return tokenGap + (isSlanted(row, width) ? std::max(slanted, line) : line);
    };
    const double top = roomFor(m_queries);
    return {leftMargin, top, width, std::min(size.height() - top - roomFor(m_keys), longestDrop)};
}

QColor AttentionLines::colourOfWeight(double weight) const {
    // Red for a rise and blue for a fall, as in the matrix.
    QColor colour(m_scale.isSigned && weight > 0 ? 0xD6402D : 0x3381C9);
    colour.setAlphaF(static_cast<float>(std::min(std::abs(weight) / m_scale.largest, 1.0)));
    return colour;
}

void AttentionLines::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    draw(painter, size());
}

void AttentionLines::draw(QPainter& painter, QSizeF size) const {
    if (m_grid.isEmpty())
        return;
    const auto area = lineArea(size);
    const auto shown = lines();
    painter.setOpacity(m_isStale ? staleOpacity : 1);
    drawLines(painter, area, shown);
    drawLabels(painter, area, false, area.top());
    drawLabels(painter, area, true, size.height() - area.bottom());
    drawScale(painter, area);
    if (std::ssize(shown) < mostLines)
        return;
    const auto note = tr("the %1 strongest lines").arg(mostLines);
    auto box = QFontMetricsF(painter.font()).boundingRect(note).adjusted(-4, -1, 4, 1);
    box.moveBottomRight(area.bottomRight());
    painter.fillRect(box, palette().window());
    painter.drawText(box, Qt::AlignCenter, note);
}

void AttentionLines::drawLines(QPainter& painter, const QRectF& area, const std::vector<Line>& lines) const {
    const auto isStrong = [this](float weight) { return std::abs(weight) >= m_scale.largest / 10; };
    const bool areAllWide = std::ssize(lines) <= mostWideLines || isOnPaper(this);
    const bool areStrongOnesWide = std::ranges::count_if(lines, isStrong, &Line::weight) <= mostWideLines;
    for (const auto& [query, key, weight] : lines) {
        const QLineF line(xOf({false, query}, area), area.top(), xOf({true, key}, area), area.bottom());
        if (const auto part = clipped(line, area.left(), area.right())) {
            const bool isWide = areAllWide || (areStrongOnesWide && isStrong(weight));
            painter.setRenderHint(QPainter::Antialiasing, isWide);
            painter.setPen({colourOfWeight(weight), isWide ? 1.8 : 0, Qt::SolidLine, Qt::FlatCap});
            painter.drawLine(*part);
        }
    }
}

void AttentionLines::drawLabels(QPainter& painter, const QRectF& area, bool isKey, double room) const {
    const auto& row = this->row(isKey);
    const QFontMetricsF metrics(font());
    const bool slants = isSlanted(row, area.width());
    const double pitch = area.width() / (row.size() * m_stretch.length);
    const int stride = slants ? static_cast<int>(std::ceil(metrics.height() / pitch)) : 1;
    const auto focused = focus();
    const auto [first, end] = visibleTokens(row);
    for (int index = first; index < end; ++index) {
        const bool isFocused = focused == Token{isKey, index};
        const bool yields = focused && focused->isKey == isKey && std::abs(focused->index - index) < stride;
        if (!isFocused && (index % stride != 0 || yields))
            continue;
        auto font = this->font();
        font.setUnderline(isFocused);
        painter.save();
        painter.setFont(font);
        painter.setPen(
            colourOf(focused && focused->isKey == isKey && !isFocused ? Tone::Muted : Tone::Plain, palette()));
        painter.translate(xOf({isKey, index}, area), isKey ? area.bottom() + tokenGap : area.top() - tokenGap);
        if (slants) {
            const auto label = metrics.elidedText(row.labels[index], Qt::ElideRight, (room - tokenGap) / sineOfSlant);
            painter.rotate(-slant);
            painter.drawText(QPointF(isKey ? -metrics.horizontalAdvance(label) : 0, metrics.xHeight() / 2), label);
        } else {
            const auto& label = row.labels[index];
            painter.drawText(
                QPointF(-metrics.horizontalAdvance(label) / 2, isKey ? metrics.ascent() - 2 : -metrics.descent()),
                label);
        }
        painter.restore();
    }
}

void AttentionLines::drawScale(QPainter& painter, const QRectF& area) const {
    const QRectF bar(area.right() + 14, area.top(), 8, area.height());
    QLinearGradient gradient(bar.bottomLeft(), bar.topLeft());
    const auto opaque = [this](double weight) {
        const auto colour = colourOfWeight(weight);
        return blend(palette().color(QPalette::Window), colour, colour.alphaF());
    };
    for (const double share : {0.0, 0.5, 1.0})
        gradient.setColorAt(share, opaque(std::lerp(m_scale.lowest(), m_scale.largest, share)));
    painter.fillRect(bar, gradient);

    auto font = this->font();
    font.setPixelSize(std::max(9, QFontInfo(font).pixelSize() - 2));
    painter.setFont(font);
    painter.setPen(colourOf(isOnPaper(this) ? Tone::Plain : Tone::Muted, palette()));
    const QRectF numbers(bar.right() + 3, bar.top(), scaleWidth, bar.height());
    painter.drawText(numbers, Qt::AlignTop, QString::number(m_scale.largest, 'g', 2));
    painter.drawText(numbers, Qt::AlignBottom, QString::number(m_scale.lowest(), 'g', 2));
    const auto drawUpright = [&](double x, const QString& text) {
        painter.save();
        painter.translate(x, area.center().y());
        painter.rotate(-90);
        painter.drawText(QPointF(-QFontMetricsF(font).horizontalAdvance(text) / 2, 0), text);
        painter.restore();
    };
    drawUpright(area.right() + scaleWidth - 6, m_scale.title());
    drawUpright(12, tr("key ← query"));
}

} // namespace headscope
