#include "widgets/plots/circuitview.h"

#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/plots/plotstyle.h"

#include <QHelpEvent>
#include <QPainter>
#include <QToolTip>
#include <ranges>

namespace headscope {
namespace {

/// Of one node, under the pointer.
constexpr int mostHighlightedEdges = 16;

QString describeEdge(const Edge& edge) {
    const auto estimate =
        CircuitView::tr("%1: estimated %2").arg(toQString(edge.name()), formatChange(edge.estimate, 3));
    return edge.measured ? CircuitView::tr("%1, patched %2").arg(estimate, formatChange(*edge.measured, 3)) : estimate;
}

std::vector<Edge> edgesOf(const CircuitNode& node, const Circuit& circuit) {
    std::vector<Edge> edges;
    for (const auto& edge : circuit.edges)
        if (edge.touches(node) && std::ssize(edges) < mostHighlightedEdges)
            edges.push_back(edge);
    return edges;
}

} // namespace

CircuitView::CircuitView(QWidget* parent) : QWidget(parent) {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(320, 180);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
}

void CircuitView::setCircuit(Circuit circuit) {
    m_circuit = std::move(circuit);
    m_usualEdges = m_circuit.mainEdges();
    m_spots = Circuit{m_usualEdges}.layOut();
    std::set<double> columns;
    for (const auto& [node, spot] : m_spots)
        columns.insert(spot.x);
    m_columns = std::max(1, static_cast<int>(columns.size()));
    if (m_highlighted && !m_spots.contains(*m_highlighted))
        m_highlighted.reset();
    update();
}

void CircuitView::setHeadMask(const HeadMask& mask) {
    m_mask = mask;
    update();
}

QRectF CircuitView::nodeRect(const CircuitNode& node, const QSizeF& area) const {
    const QSizeF size(std::min(fontMetrics().horizontalAdvance("00.00") + 4.0, area.width() / m_columns - 2),
                      fontMetrics().height() + 2);
    const auto [x, y] = m_spots.at(node);
    const double legend = fontMetrics().height() + spacing::usual;
    return {{1 + x * (area.width() - size.width() - 2), 1 + y * (area.height() - size.height() - legend - 2)}, size};
}

QPainterPath CircuitView::pathOf(const Edge& edge, const QSizeF& area) const {
    const auto sender = nodeRect(edge.sender, area), receiver = nodeRect(edge.receiver.node, area);
    const QPointF from(sender.right(), sender.center().y());
    // A head's own feed-forward lies below it.
    const bool isBelow = receiver.left() < sender.right();
    const QPointF to(isBelow ? receiver.right() : receiver.left(), receiver.center().y());
    const QPointF pull(std::max(14.0, (to.x() - from.x()) / 2), 0);
    QPainterPath path(from);
    path.cubicTo(from + pull, isBelow ? to + pull : to - pull, to);
    return path;
}

QPen CircuitView::penOf(Inlet inlet, double share) const {
    const bool dark = isDark(palette());
    QColor colour(share < 0 ? (dark ? 0xF0806A : 0xB2182B) : (dark ? 0x6BAED6 : 0x2166AC));
    colour.setAlphaF(static_cast<float>(0.25 + 0.75 * std::sqrt(std::abs(share))));
    QPen pen(colour, 0.4 + 5 * std::sqrt(std::abs(share)), Qt::SolidLine, Qt::FlatCap);
    if (inlet == Inlet::Query || inlet == Inlet::Key)
        pen.setDashPattern({(inlet == Inlet::Query ? 9 : 2) / pen.widthF(), 4 / pen.widthF()});
    return pen;
}

void CircuitView::drawNode(QPainter& painter, const CircuitNode& node, const QSizeF& area, bool isFaint) const {
    const auto rect = nodeRect(node, area);
    const auto paper = palette().color(QPalette::Base);
    const bool isOff = node.isHead() && m_mask.isOff(node.head);
    const auto ink = blend(colourOf(Tone::Plain, palette()), paper, isFaint ? 0.7F : isOff ? 0.35F : 0);
    const bool isHighlighted = node == m_highlighted && !isOnPaper(this);
    painter.setPen(isHighlighted ? QPen(currentHeadColour(), 2) : QPen(blend(ink, paper, 0.4F), 1));
    painter.setBrush(node.isHead() ? paper : blend(paper, ink, 0.14F));
    painter.drawRoundedRect(rect, 4, 4);
    auto letters = font();
    letters.setStrikeOut(isOff);
    const auto label = toQString(node.label());
    if (const double share = (rect.width() - 3) / fontMetrics().horizontalAdvance(label); share < 1)
        letters.setPixelSize(std::max(7, qFloor(QFontInfo(font()).pixelSize() * share)));
    painter.setFont(letters);
    painter.setPen(ink);
    painter.drawText(rect, Qt::AlignCenter, label);
}

void CircuitView::drawLegend(QPainter& painter, const QSizeF& area) const {
    constexpr double sample = 24;
    painter.setFont(font());
    const auto muted = colourOf(Tone::Muted, palette());
    const auto neutral = [&](Inlet inlet) {
        auto pen = penOf(inlet, 0.2);
        pen.setColor(muted);
        return pen;
    };
    QPointF at(1, area.height() - fontMetrics().descent() - 1);
    for (const auto& [pen, text] : {std::pair{penOf(Inlet::Value, -0.5), tr("helps the answer")},
                                    {penOf(Inlet::Value, 0.5), tr("works against it")},
                                    {neutral(Inlet::Query), tr("to a query")},
                                    {neutral(Inlet::Key), tr("to a key")},
                                    {QPen(Qt::NoPen), tr("m: feed-forward")}}) {
        const QPointF middle = at - QPointF(0, fontMetrics().xHeight() / 2.0);
        painter.setPen(pen);
        painter.drawLine(middle, middle + QPointF(sample, 0));
        at.rx() += pen == Qt::NoPen ? 0 : sample + spacing::tight;
        painter.setPen(muted);
        painter.drawText(at, text);
        at.rx() += fontMetrics().horizontalAdvance(text) + spacing::wide;
    }
}

void CircuitView::draw(QPainter& painter, const QSizeF& area) const {
    painter.setRenderHint(QPainter::Antialiasing);
    const auto focus = isOnPaper(this) ? std::nullopt : m_highlighted;
    const Circuit shown{focus ? edgesOf(*focus, m_circuit) : m_usualEdges};
    const double largest = shown.largestEffect();
    for (const auto& edge : shown.edges | std::views::reverse)
        painter.strokePath(pathOf(edge, area), penOf(edge.receiver.inlet, edge.effect() / largest));
    for (const auto& node : m_spots | std::views::keys)
        drawNode(painter, node, area,
                 std::ranges::none_of(shown.edges, [&node](const Edge& edge) { return edge.touches(node); }));
    if (!m_spots.empty())
        drawLegend(painter, area);
}

void CircuitView::paintEvent(QPaintEvent*) {
    QPainter painter(this);
    draw(painter, size());
}

Figure CircuitView::figure() {
    return {.size = {std::max(760, 48 * m_columns), 420},
            .widget = this,
            .paint = [this](QPainter& painter, QSizeF area) { draw(painter, area); }};
}

std::optional<CircuitNode> CircuitView::nodeAt(const QPointF& pixel) const {
    for (const auto& node : m_spots | std::views::keys | std::views::reverse)
        if (nodeRect(node).contains(pixel))
            return node;
    return std::nullopt;
}

QString CircuitView::toolTipAt(const QPointF& pixel) const {
    constexpr int listedEdges = 8;
    if (const auto node = nodeAt(pixel)) {
        QStringList lines{node->isHead() ? tr("%1. Click to switch it.").arg(toQString(node->name()))
                                         : toQString(node->name())};
        for (const auto edges = edgesOf(*node, m_circuit); const auto& edge : edges | std::views::take(listedEdges))
            lines << describeEdge(edge);
        return lines.join('\n');
    }
    const QPainterPathStroker stroker(QPen(Qt::black, 7));
    for (const auto& edge : m_usualEdges)
        if (stroker.createStroke(pathOf(edge, size())).contains(pixel))
            return describeEdge(edge);
    return {};
}

void CircuitView::highlight(std::optional<CircuitNode> node) {
    if (std::exchange(m_highlighted, node) == node)
        return;
    setCursor(node && node->isHead() ? Qt::PointingHandCursor : Qt::ArrowCursor);
    emit headHovered(node && node->isHead() ? std::optional(node->head) : std::nullopt);
    update();
}

void CircuitView::mouseMoveEvent(QMouseEvent* event) {
    highlight(nodeAt(event->position()));
}

void CircuitView::mouseReleaseEvent(QMouseEvent* event) {
    if (const auto node = nodeAt(event->position()); node && node->isHead() && event->button() == Qt::LeftButton)
        emit headToggled(node->head);
}

void CircuitView::keyPressEvent(QKeyEvent* event) {
    const int key = event->key();
    const bool goesOn = key == Qt::Key_Right || key == Qt::Key_Down,
               goesBack = key == Qt::Key_Left || key == Qt::Key_Up;
    if (key == Qt::Key_Space && m_highlighted && m_highlighted->isHead()) {
        emit headToggled(m_highlighted->head);
    } else if ((goesOn || goesBack) && !m_spots.empty()) {
        auto next = m_highlighted ? m_spots.find(*m_highlighted) : std::prev(m_spots.end());
        next = goesOn ? std::next(next) : std::prev(next == m_spots.begin() ? m_spots.end() : next);
        highlight((next == m_spots.end() ? m_spots.begin() : next)->first);
    } else if (key == Qt::Key_Escape && m_highlighted) {
        highlight(std::nullopt);
    } else {
        QWidget::keyPressEvent(event);
    }
}

bool CircuitView::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto text = toolTipAt(help->pos());
    QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plainToolTip(text), this);
    return true;
}

} // namespace headscope
