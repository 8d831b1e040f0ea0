#include "widgets/heatmapview.h"

#include "widgets/look.h"

#include <QKeyEvent>
#include <QPainter>

namespace headscope {
namespace {

/// In rows, between kinds of attention.
constexpr double gapBetweenKinds = 0.45;

} // namespace

HeatmapView::HeatmapView(QWidget* parent) : GridPlot(Qt::BottomEdge, parent) {
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(170, 170);
    clearScale();
}

void HeatmapView::setHeadLayout(const HeadLayout& layout) {
    m_layout = layout;
    m_rowTops.clear();
    m_hovered.reset();
    m_drag.reset();
    std::vector<Tick> columns, rows;
    columns.reserve(layout.widestLayer());
    for (int head = 0; head < layout.widestLayer(); ++head)
        columns.push_back({head + 0.5, QString::number(head)});
    double top = 0;
    for (const auto layer : layout.layers()) {
        if (layer.index == 0 && !rows.empty())
            top += gapBetweenKinds;
        rows.push_back({top + 0.5, toQString(layer.name())});
        m_rowTops[layer] = top++;
    }
    setGrid({static_cast<double>(layout.widestLayer()), top}, std::move(columns), std::move(rows));
}

void HeatmapView::setScores(const HeadScores& scores, const QString& scaleTitle) {
    m_scores = scores;
    double highest = 0;
    for (const auto& [head, score] : scores.values())
        highest = std::max(highest, score);
    if (scores.values().empty())
        clearScale();
    else
        setScale(0, highest, scaleTitle);
}

void HeatmapView::setHeadMask(const HeadMask& mask) {
    m_mask = mask;
    redraw();
}

void HeatmapView::setCurrentHead(HeadId head) {
    m_current = head;
    if (m_layout.contains(head) && !view().contains(gridCell(head).center()))
        setView(view().translated(gridCell(head).center() - view().center()));
    redraw();
}

void HeatmapView::setHoveredHead(std::optional<HeadId> head) {
    if (std::exchange(m_hovered, head) != head)
        redraw();
}

QRectF HeatmapView::gridCell(HeadId head) const {
    return {static_cast<double>(head.index), m_rowTops.at(head.layer), 1, 1};
}

QRect HeatmapView::cellRect(HeadId head) const {
    const auto exact = toPixels(gridCell(head));
    // Whole pixels, with a gap of one, keep the grid crisp.
    return {exact.topLeft().toPoint() + QPoint(1, 1), exact.bottomRight().toPoint() - QPoint(1, 1)};
}

std::optional<LayerId> HeatmapView::layerAt(const QPointF& pixel) const {
    const double row = toGrid(pixel).y();
    if (row >= view().top() && row <= view().bottom())
        for (const auto& [layer, top] : m_rowTops)
            if (row >= top && row < top + 1)
                return layer;
    return std::nullopt;
}

std::optional<HeadId> HeatmapView::cellAt(const QPointF& pixel) const {
    const auto layer = layerAt(pixel);
    if (!layer || !cellArea().contains(pixel.toPoint()))
        return std::nullopt;
    const HeadId head{*layer, static_cast<int>(toGrid(pixel).x())};
    return head.index < m_layout.headCount(*layer) ? std::optional(head) : std::nullopt;
}

std::optional<HeadId> HeatmapView::headAt(const QPointF& pixel) const {
    const auto head = cellAt(pixel);
    return head && m_layout.contains(*head) ? head : std::nullopt;
}

std::optional<LayerId> HeatmapView::layerLabelAt(const QPointF& pixel) const {
    const auto layer = pixel.x() < cellArea().left() ? layerAt(pixel) : std::nullopt;
    return layer && !m_layout.heads(*layer).empty() ? layer : std::nullopt;
}

void HeatmapView::drawCells(QPainter& painter) {
    for (const auto head : m_layout.heads())
        if (view().intersects(gridCell(head)))
            drawCell(painter, head);
    for (const auto head : m_layout.removedHeads())
        drawRemovedCell(painter, head);
    const auto ink = colourOf(Tone::Plain, palette());
    if (m_hovered)
        outline(painter, cellRect(*m_hovered), {ink, 1});
    if (m_layout.contains(m_current))
        outline(painter, cellRect(m_current), {QColor(0xFF6A2B), 2});
    if (m_drag)
        outline(painter, cellRect(m_drag->from).united(cellRect(m_drag->to)), {ink, 2, Qt::DashLine});
}

void HeatmapView::drawCell(QPainter& painter, HeadId head) const {
    const auto rect = cellRect(head);
    const auto background = palette().color(QPalette::Window);
    const auto ink = colourOf(Tone::Plain, palette());
    const auto score = m_scores.at(head);
    const auto colour = score ? QColor(colourOfValue(*score)) : blend(background, ink, 0.1F);
    if (!m_mask.isOff(head)) {
        painter.fillRect(rect, colour);
        return;
    }
    painter.fillRect(rect, blend(colour, background, 0.78F));
    const double side = std::min(rect.width(), rect.height());
    // In a deep model's thin rows the cross fills the cell.
    const double arm = std::max(side * 0.27, std::min(3.5, side * 0.4));
    const auto centre = QRectF(rect).center();
    painter.save();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen({ink, 1.6, Qt::SolidLine, Qt::RoundCap});
    painter.drawLine(centre + QPointF(-arm, -arm), centre + QPointF(arm, arm));
    painter.drawLine(centre + QPointF(-arm, arm), centre + QPointF(arm, -arm));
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

bool HeatmapView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return GridPlot::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    if (const auto head = cellAt(help->pos()))
        emit toolTipRequested(*head, help->globalPos());
    return true;
}

void HeatmapView::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton)
        return;
    if (const auto head = cellAt(event->position()))
        m_drag = {*head, *head};
    else if (const auto layer = layerLabelAt(event->position()))
        emit headsToggled(m_layout.heads(*layer));
}

void HeatmapView::mouseMoveEvent(QMouseEvent* event) {
    const auto head = headAt(event->position());
    setCursor(head || layerLabelAt(event->position()) ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (const auto cell = cellAt(event->position()); m_drag && cell && m_drag->to != *cell) {
        m_drag->to = *cell;
        redraw();
    }
    if (head != m_hovered)
        emit headHovered(head);
}

void HeatmapView::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton || !m_drag)
        return;
    const auto drag = *m_drag;
    m_drag.reset();
    const auto range = gridCell(drag.from).united(gridCell(drag.to));
    auto heads = m_layout.heads();
    std::erase_if(heads, [&](HeadId head) { return !range.contains(gridCell(head).center()); });
    if (m_layout.contains(drag.to))
        emit headChosen(drag.to);
    if (!heads.empty())
        emit headsToggled(heads);
    redraw();
}

void HeatmapView::leaveEvent(QEvent*) {
    emit headHovered(std::nullopt);
}

/// The next head from the current one in a direction, past removed ones. Rows are entered at their nearest head, so
/// that no head is out of the keys' reach.
HeadId HeatmapView::neighbour(int rowStep, int columnStep) const {
    if (columnStep != 0) {
        for (auto head = m_current; head.index >= 0 && head.index < m_layout.headCount(head.layer);)
            if (head.index += columnStep; m_layout.contains(head))
                return head;
        return m_current;
    }
    const auto layers = m_layout.layers();
    for (auto row = std::ranges::find(layers, m_current.layer) - layers.begin() + rowStep;
         row >= 0 && row < std::ssize(layers); row += rowStep)
        if (const auto heads = m_layout.heads(layers[row]); !heads.empty())
            return std::ranges::min(heads, {}, [this](HeadId head) { return std::abs(head.index - m_current.index); });
    return m_current;
}

void HeatmapView::keyPressEvent(QKeyEvent* event) {
    if (!m_layout.contains(m_current))
        return;
    switch (event->key()) {
    case Qt::Key_Space: emit headsToggled({m_current}); break;
    case Qt::Key_Left: emit headChosen(neighbour(0, -1)); break;
    case Qt::Key_Right: emit headChosen(neighbour(0, 1)); break;
    case Qt::Key_Up: emit headChosen(neighbour(-1, 0)); break;
    case Qt::Key_Down: emit headChosen(neighbour(1, 0)); break;
    default: GridPlot::keyPressEvent(event);
    }
}

void HeatmapView::contextMenuEvent(QContextMenuEvent* event) {
    const auto head = event->reason() == QContextMenuEvent::Keyboard ? m_current : headAt(event->pos());
    if (head && m_layout.contains(*head))
        emit menuRequested(*head, event->globalPos());
}

} // namespace headscope
