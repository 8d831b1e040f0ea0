#include "app/gui/pages/tryit/attentionlines.h"

#include "app/gui/controls/tokenlabel.h"

#include <QApplication>
#include <QMouseEvent>

namespace headscope {

AttentionLines::AttentionLines(QWidget* parent) : QWidget(parent) {
    setAccessibleName(tr("Attention lines"));
    setMinimumSize(200, 120);
    setMouseTracking(true);
}

AttentionLines::Row AttentionLines::rowOf(const std::vector<Word>& words) const {
    Row row{tokenLabels(words)};
    const QFontMetricsF metrics(font());
    for (const auto& label : row.labels)
        row.widestLabel = std::max(row.widestLabel, metrics.horizontalAdvance(label));
    return row;
}

void AttentionLines::setAttention(AttentionGrid grid, AttentionScale scale) {
    if (grid.queries != m_grid.queries || grid.keys != m_grid.keys) {
        m_queries = rowOf(grid.queries);
        m_keys = rowOf(grid.keys);
        m_stretch = {};
        m_hovered = m_pinned = std::nullopt;
    }
    m_grid = std::move(grid);
    m_scale = scale;
    update();
}

void AttentionLines::setStale(bool isStale) {
    m_isStale = isStale;
    update();
}

void AttentionLines::setStretch(Stretch stretch) {
    stretch.length = std::min(stretch.length, 1.0);
    stretch.start = std::clamp(stretch.start, 0.0, 1 - stretch.length);
    if (std::exchange(m_stretch, stretch) == stretch)
        return;
    update();
    emit stretchChanged();
}

void AttentionLines::zoom(double factor, double fixedShare) {
    constexpr double fewestTokens = 4;
    const double shortest = fewestTokens / std::max({m_queries.size(), m_keys.size(), 1});
    const double length = std::max(m_stretch.length / factor, shortest);
    setStretch({m_stretch.start + (m_stretch.length - length) * fixedShare, length});
}

std::optional<AttentionLines::Token> AttentionLines::focus() const {
    return m_hovered && !isOnPaper(this) ? m_hovered : m_pinned;
}

std::pair<int, int> AttentionLines::visibleTokens(const Row& row) const {
    const auto tokensBefore = [&row](double share) { return std::clamp(qRound(share * row.size()), 0, row.size()); };
    return {tokensBefore(m_stretch.start), tokensBefore(m_stretch.start + m_stretch.length)};
}

std::vector<AttentionLines::Line> AttentionLines::lines() const {
    auto [firstQuery, endQuery] = visibleTokens(m_queries);
    int firstKey = 0, endKey = m_keys.size();
    if (const auto token = focus(); token && token->isKey) {
        std::tie(firstQuery, endQuery) = std::pair{0, m_queries.size()};
        std::tie(firstKey, endKey) = std::pair{token->index, token->index + 1};
    } else if (token) {
        std::tie(firstQuery, endQuery) = std::pair{token->index, token->index + 1};
    }
    // A heap with the weakest line on top. One of less than a hundredth of full colour would not show.
    const auto isStronger = [](const Line& a, const Line& b) { return std::abs(a.weight) > std::abs(b.weight); };
    auto faintest = static_cast<float>(m_scale.largest / 100);
    std::vector<Line> lines;
    lines.reserve(mostLines + 1);
    for (int query = firstQuery; query < endQuery; ++query) {
        const auto weights = m_grid.map.row(query);
        for (int key = firstKey; key < endKey; ++key) {
            if (std::abs(weights[key]) <= faintest)
                continue;
            lines.push_back({query, key, weights[key]});
            std::ranges::push_heap(lines, isStronger);
            if (std::ssize(lines) > mostLines) {
                std::ranges::pop_heap(lines, isStronger);
                lines.pop_back();
                faintest = std::abs(lines.front().weight);
            }
        }
    }
    std::ranges::sort(lines, {}, [](const Line& line) { return std::abs(line.weight); });
    return lines;
}

double AttentionLines::xOf(Token token, const QRectF& area) const {
    const double share = (token.index + 0.5) / row(token.isKey).size();
    return area.left() + (share - m_stretch.start) / m_stretch.length * area.width();
}

QPoint AttentionLines::positionOf(Token token) const {
    const auto area = lineArea(size());
    return QPointF(xOf(token, area), token.isKey ? area.bottom() + 5 : area.top() - 5).toPoint();
}

std::optional<AttentionLines::Token> AttentionLines::tokenAt(const QPointF& point) const {
    const auto area = lineArea(size());
    if (m_grid.isEmpty() || area.contains(point) || point.x() < area.left() || point.x() >= area.right())
        return std::nullopt;
    const bool isKey = point.y() > area.center().y();
    const double share = m_stretch.start + (point.x() - area.left()) / area.width() * m_stretch.length;
    return Token{isKey, std::min(static_cast<int>(share * row(isKey).size()), row(isKey).size() - 1)};
}

void AttentionLines::mousePressEvent(QMouseEvent* event) {
    m_drag = {event->position().x(), m_stretch.start};
}

void AttentionLines::mouseMoveEvent(QMouseEvent* event) {
    if (m_drag) {
        const double moved = event->position().x() - m_drag->pressedAt;
        m_drag->hasMoved = m_drag->hasMoved || std::abs(moved) >= QApplication::startDragDistance();
        setStretch({m_drag->start - moved / lineArea(size()).width() * m_stretch.length, m_stretch.length});
    }
    const auto hovered = m_drag ? std::nullopt : tokenAt(event->position());
    if (std::exchange(m_hovered, hovered) != hovered)
        update();
}

void AttentionLines::mouseReleaseEvent(QMouseEvent* event) {
    if (const auto drag = std::exchange(m_drag, std::nullopt); drag && !drag->hasMoved) {
        const auto token = tokenAt(event->position());
        m_pinned = token == m_pinned ? std::nullopt : token;
        update();
    }
}

void AttentionLines::leaveEvent(QEvent*) {
    m_hovered.reset();
    update();
}

void AttentionLines::wheelEvent(QWheelEvent* event) {
    const QPointF notches = QPointF(event->angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
    const auto area = lineArea(size());
    if (event->modifiers().testFlag(Qt::ControlModifier))
        zoom(std::pow(1.25, notches.y()), (event->position().x() - area.left()) / area.width());
    else
        setStretch({m_stretch.start - (notches.x() + notches.y()) * m_stretch.length / 10, m_stretch.length});
}

Figure AttentionLines::figure() {
    const double tokens = std::max(m_queries.size(), m_keys.size()) * m_stretch.length;
    return {.size = {qRound(std::clamp(tokens * 24, 420.0, 1100.0)) + 130, 360},
            .widget = this,
            .paint = [this](QPainter& painter, QSizeF size) { draw(painter, size); }};
}

} // namespace headscope
