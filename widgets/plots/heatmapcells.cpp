#include "widgets/look.h"
#include "widgets/plots/heatmapview.h"
#include "widgets/plots/plotstyle.h"

#include <QPainter>

// How a HeatmapView draws.
namespace headscope {
namespace {

constexpr int smallestBadgePixels = 7;

} // namespace

QSize HeatmapView::paperSize() const {
    return {qRound(std::clamp(view().width() * 32, 320.0, 800.0)) + 90,
            qRound(std::clamp(view().height() * 22, 130.0, 900.0)) + 90};
}

Figure HeatmapView::figure() {
    auto figure = GridPlot::figure();
    std::vector<int> used;
    const auto layers = m_layout.layers();
    for (const auto layer : layers) {
        const auto isShown = [this](HeadId head) {
            return view().intersects(gridCell(head)) && (m_scores.at(head) || m_mask.isOff(head));
        };
        if (std::ranges::any_of(m_layout.heads(layer), isShown))
            used.push_back(static_cast<int>(figure.rows.size()));
        figure.rows << toQString(layer.name());
    }
    if (layers.empty())
        return figure;
    figure.usedRows =
        used.empty() ? RowRange{0, static_cast<int>(layers.size()) - 1} : RowRange{used.front(), used.back()};
    figure.size.setHeight(std::clamp(figure.usedRows.count() * 22, 60, 900) + 90);
    figure.crop = [this, layers](RowRange rows) {
        const double top = m_rowTops.at(layers.at(rows.first)), left = std::floor(view().left());
        return cropTo({left, top, std::ceil(view().right()) - left, m_rowTops.at(layers.at(rows.last)) + 1 - top});
    };
    return figure;
}

QRect HeatmapView::badgeRect(HeadId head) const {
    if (!m_badges.contains(head) || !m_layout.contains(head))
        return {};
    const auto cell = cellRect(head);
    const int width = std::min(static_cast<int>(m_badges.at(head).size()) * 8 + 4, (cell.width() - 1) / 2);
    return {cell.right() + 1 - width, cell.top(), width, std::min(cell.height(), 14)};
}

void HeatmapView::drawCells(QPainter& painter) {
    // Rounding must not let in the cells that only touch the view.
    const auto isInView = [inner = view().adjusted(0.01, 0.01, -0.01, -0.01), this](HeadId head) {
        return inner.intersects(gridCell(head));
    };
    const auto isVisible = [&](HeadId head) { return m_layout.contains(head) && isInView(head); };
    for (const auto head : m_layout.heads())
        if (isVisible(head))
            drawCell(painter, head);
    for (const auto head : m_layout.removedHeads())
        if (isInView(head))
            drawRemovedCell(painter, head);
    for (const auto& [layer, width] : m_shownWidths)
        if (m_rowTops.contains(layer) && cellArea().contains(widthRect(layer).center()))
            drawWidth(painter, layer, width);
    for (const auto& [head, significance] : m_significance)
        if (isVisible(head))
            drawSignificance(painter, head, significance);
    for (const auto head : m_selection)
        if (isVisible(head) && !isOnPaper(this))
            outline(painter, cellRect(head), {selectionColour(), 2});
    for (const auto& [head, letters] : m_badges)
        if (isVisible(head))
            drawBadge(painter, head, letters);
    if (isOnPaper(this))
        return;
    for (const auto head : m_locked)
        if (isVisible(head))
            drawPadlock(painter, head);
    const auto ink = colourOf(Tone::Plain, palette());

    if (m_hovered && isVisible(*m_hovered))
        outline(painter, cellRect(*m_hovered), {ink, 1});
    if (isVisible(m_current)) {
        // Inside the selection's mark, so that both show.
        const int inset = m_selection.contains(m_current) ? 2 : 0;
        const auto rect = cellRect(m_current).adjusted(inset, inset, -inset, -inset);
        outline(painter, rect, {currentHeadColour(), inset > 0 ? 1.0 : 2.0});
    }
    if (m_drag)
        outline(painter, cellRect(m_drag->from).united(cellRect(m_drag->to)), {ink, 2, Qt::DashLine});
}

void HeatmapView::drawWidth(QPainter& painter, LayerId layer, LayerWidth width) const {
    const auto whole = widthRect(layer);
    auto shade = colourOf(Tone::Muted, palette());
    shade.setAlphaF(0.15F);
    painter.fillRect(whole, shade);
    shade.setAlphaF(0.5F);
    painter.fillRect(QRectF(whole.topLeft(), QSizeF(1.0 * whole.width() * width.units / width.whole, whole.height())),
                     shade);
    const auto text = QString::number(width.units);
    if (const auto size = painter.fontMetrics().size(0, text);
        size.width() < whole.width() && size.height() <= whole.height() + 4) {
        painter.setPen(colourOf(Tone::Plain, palette()));
        painter.drawText(whole.adjusted(0, -2, 0, 2), Qt::AlignCenter, text);
    }
}

void HeatmapView::drawCell(QPainter& painter, HeadId head) const {
    const auto rect = cellRect(head);
    const auto background = palette().color(QPalette::Window);
    const auto ink = colourOf(Tone::Plain, palette());
    const auto score = m_scores.at(head);
    // Beside a diverging scale's white, "no value" needs a darker grey.
    const auto colour = score ? QColor(colourOfValue(*score)) : blend(background, ink, m_isSigned ? 0.22F : 0.1F);
    if (!m_mask.isOff(head)) {
        painter.fillRect(rect, colour);
        return;
    }
    // A figure's reader needs the value more than the state.
    painter.fillRect(rect, isOnPaper(this) ? colour : blend(colour, background, 0.78F));
    const double side = std::min(rect.width(), rect.height());
    // In a deep model's thin rows the cross fills the cell.
    const double arm = std::max(side * 0.27, std::min(3.5, side * 0.4));
    const auto centre = QRectF(rect).center();
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen({isOnPaper(this) ? inkOn(colour) : ink, 1.6, Qt::SolidLine, Qt::RoundCap});
    // Half a cross for a head that is off only at some positions.
    if (!m_mask.places().contains(head))
        painter.drawLine(centre + QPointF(-arm, -arm), centre + QPointF(arm, arm));
    painter.drawLine(centre + QPointF(-arm, arm), centre + QPointF(arm, -arm));
    painter.restore();
}

void HeatmapView::drawSignificance(QPainter& painter, HeadId head, Significance significance) const {
    const QRectF cell = cellRect(head);
    const auto score = m_scores.at(head);
    const bool isOff = m_mask.isOff(head);
    const auto ink =
        score && (!isOff || isOnPaper(this)) ? inkOn(colourOfValue(*score)) : colourOf(Tone::Plain, palette());
    const double radius = std::clamp(std::min(cell.width(), cell.height()) * 0.2, 2.0, 5.0);
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    // Black and white as in the legend, on a cell of any colour.
    painter.setPen({significance == Significance::Corrected ? ink : QColor(Qt::black), 1.1});
    painter.setBrush(significance == Significance::Corrected ? QBrush(Qt::black) : QBrush(Qt::white));
    // The centre of an off head has its cross.
    painter.drawEllipse(isOff ? QPointF(cell.left() + radius + 2, cell.center().y()) : cell.center(), radius, radius);
    painter.restore();
}

void HeatmapView::drawBadge(QPainter& painter, HeadId head, const QString& letters) const {
    const QRectF rect = badgeRect(head);
    auto font = this->font();
    font.setBold(true);
    const auto fitsAt = [&](int pixels) {
        font.setPixelSize(pixels);
        return pixels <= rect.height() && QFontMetricsF(font).horizontalAdvance(letters) <= rect.width();
    };
    int pixels = 11;
    while (pixels >= smallestBadgePixels && !fitsAt(pixels))
        --pixels;
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen({Qt::black, 0.6});
    painter.setBrush(Qt::white);
    if (pixels < smallestBadgePixels && letters.size() > 1 && !letters.endsWith('?')) {
        drawBadge(painter, head, letters.left(1));
    } else if (pixels < smallestBadgePixels) {
        // A dog-ear stands in until the user zooms in.
        const double side = std::min(rect.width(), rect.height());
        const auto corner = rect.topRight();
        painter.drawPolygon(QPolygonF({corner, corner - QPointF(side, 0), corner + QPointF(0, side)}));
    } else {
        painter.drawRoundedRect(rect.adjusted(0.3, 0.3, -0.3, -0.3), 2, 2);
        painter.setFont(font);
        painter.drawText(rect, int{Qt::AlignCenter} | Qt::TextDontClip, letters);
    }
    painter.restore();
}

void HeatmapView::drawPadlock(QPainter& painter, HeadId head) const {
    const QRectF cell = cellRect(head);
    const double height = std::clamp(std::min(cell.height() - 1, cell.width() * 0.6), 5.0, 12.0);
    const double width = height * 0.8;
    const auto corner = cell.topLeft() + QPointF(2, std::clamp((cell.height() - height) / 2, 0.0, 3.0));
    const QRectF shackle(corner + QPointF(width * 0.2, 0.5), QSizeF(width * 0.6, height * 0.8));
    const QRectF body(corner + QPointF(0, height * 0.42), QSizeF(width, height * 0.58));
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    // White with a black edge shows on a cell of any colour.
    painter.setPen({Qt::black, 2.6});
    painter.drawArc(shackle, 0, 180 * 16);
    painter.setPen({Qt::white, 1.2});
    painter.drawArc(shackle, 0, 180 * 16);
    painter.setPen({Qt::black, 0.8});
    painter.setBrush(Qt::white);
    painter.drawRoundedRect(body, 1, 1);
    painter.restore();
}

void HeatmapView::drawRemovedCell(QPainter& painter, HeadId head) const {
    const auto hatching = blend(palette().color(QPalette::Window), colourOf(Tone::Plain, palette()), 0.4F);
    painter.fillRect(cellRect(head), QBrush(hatching, Qt::BDiagPattern));
}

void HeatmapView::outline(QPainter& painter, const QRect& rect, const QPen& pen) const {
    // A line in the background's colour under it keeps an outline visible on any cell.
    const auto edge = QRectF(rect).adjusted(0.5, 0.5, -0.5, -0.5);
    painter.setBrush(Qt::NoBrush);
    painter.setPen({palette().window(), pen.widthF() + 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin});
    painter.drawRect(edge);
    painter.setPen({pen.brush(), pen.widthF(), pen.style(), Qt::SquareCap, Qt::MiterJoin});
    painter.drawRect(edge);
}

} // namespace headscope
