#include "widgets/plots/heatmapview.h"

#include "widgets/estimatetext.h"
#include "widgets/look.h"

#include <QKeyEvent>

namespace headscope {
namespace {

/// In rows, between kinds of attention.
constexpr double gapBetweenKinds = 0.45;

double widthColumns(const HeadLayout& layout) {
    return std::max(1.0, layout.widestLayer() / 4.0);
}

bool asksToSelect(Qt::KeyboardModifiers modifiers) {
    return modifiers.testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier);
}

} // namespace

HeatmapView::HeatmapView(QWidget* parent) : HeatmapView(Qt::BottomEdge, parent) {}

HeatmapView::HeatmapView(Qt::Edge scaleEdge, QWidget* parent) : GridPlot(scaleEdge, parent) {
    setAxisTitles(tr("head"), tr("layer"));
    setFocusPolicy(Qt::StrongFocus);
    setMinimumSize(170, 170);
    clearScale();
}

void HeatmapView::setHeadLayout(const HeadLayout& layout) {
    m_layout = layout;
    m_hovered.reset();
    m_drag.reset();
    layOut();
}

void HeatmapView::layOut() {
    const auto& layout = m_layout;
    m_rowTops.clear();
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
    const double widths = m_shownWidths.empty() ? 0 : widthColumns(layout);
    if (widths > 0)
        columns.push_back({layout.widestLayer() + widths / 2, tr("units")});
    setGrid({layout.widestLayer() + widths, top}, std::move(columns), std::move(rows));
}

void HeatmapView::setWidths(LayerWidths widths) {
    m_openWidths = std::move(widths);
    showWidths({});
}

void HeatmapView::showWidths(const Cut& cut) {
    auto widths = m_openWidths.empty() ? LayerWidths() : widthsAfter(cut, m_openWidths);
    if (!isAnyNarrowed(widths))
        widths.clear();
    if (std::exchange(m_shownWidths, widths).empty() != widths.empty())
        layOut();
    redraw();
}

QRect HeatmapView::widthRect(LayerId layer) const {
    if (!m_shownWidths.contains(layer) || !m_rowTops.contains(layer))
        return {};
    const QRectF cells(m_layout.widestLayer(), m_rowTops.at(layer), widthColumns(m_layout), 1);
    return toPixels(cells).toRect().adjusted(3, 2, -1, -2);
}

void HeatmapView::setScores(const HeadScores& scores, const QString& scaleTitle, ColourMap colours, double limit) {
    m_scores = scores;
    m_scaleTitle = scaleTitle;
    m_isSigned = colours != ColourMap::Sequential;
    setColourMap(colours);
    double highest = 0;
    for (const auto& [head, score] : scores.values())
        if (std::isfinite(score))
            highest = std::max(highest, m_isSigned ? std::abs(score) : score);
    if (limit > 0)
        highest = limit;
    if (scores.values().empty())
        clearScale();
    else if (!m_isSigned)
        setScale(0, highest, scaleTitle);
    else if (highest > 0)
        setScale(-highest, highest, scaleTitle);
    else
        setScale(-1, 1, scaleTitle);
}

void HeatmapView::setSignificance(std::map<HeadId, Significance> marks) {
    m_significance = std::move(marks);
    redraw();
}

void HeatmapView::setBadges(std::map<HeadId, QString> badges) {
    m_badges = std::move(badges);
    redraw();
}

void HeatmapView::setSelection(std::set<HeadId> selection) {
    m_selection = std::move(selection);
    redraw();
}

void HeatmapView::setLocked(std::set<HeadId> heads) {
    m_locked = std::move(heads);
    redraw();
}

void HeatmapView::setHeadMask(const HeadMask& mask) {
    m_mask = mask.withOriginalWeights();
    showWidths(mask.cut());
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

CsvTable HeatmapView::numbers() const {
    CsvTable table{headColumns({m_scaleTitle.isEmpty() ? "score" : m_scaleTitle.toStdString(), "off"})};
    const auto heads = m_layout.heads();
    table.reserve(heads.size() + 1);
    for (const auto head : heads)
        table.push_back(headRow(head, {m_scores.at(head), m_mask.isOff(head) ? 1 : 0}));
    return table;
}

QString HeatmapView::toolTipAt(const QPoint& pixel) const {
    for (const auto& [layer, width] : m_shownWidths)
        if (widthRect(layer).contains(pixel))
            return tr("%1 keeps %2 of its %3 feed-forward units")
                .arg(toQString(layer.name()), formatCount(width.units), formatCount(width.whole));
    const auto head = cellAt(pixel);
    if (!head)
        return {};
    return m_describe ? m_describe(*head) : toQString(head->name()) + ": " + shortNumber(m_scores.at(*head));
}

/// Like switching off, selecting reverses itself where all the heads are selected already.
void HeatmapView::toggleOrSelect(const std::vector<HeadId>& heads, Qt::KeyboardModifiers modifiers) {
    if (!asksToSelect(modifiers)) {
        emit headsToggled(heads);
        return;
    }
    auto selection = m_selection;
    selection.insert(heads.begin(), heads.end());
    if (selection == m_selection)
        for (const auto head : heads)
            selection.erase(head);
    emit selectionEdited(selection);
}

void HeatmapView::mousePressEvent(QMouseEvent* event) {
    GridPlot::mousePressEvent(event);
    if (event->button() != Qt::LeftButton)
        return;
    if (const auto head = cellAt(event->position()))
        m_drag = {*head, *head, badgeRect(*head).contains(event->position().toPoint())};
    else if (const auto layer = layerLabelAt(event->position()))
        toggleOrSelect(m_layout.heads(*layer), event->modifiers());
}

void HeatmapView::mouseMoveEvent(QMouseEvent* event) {
    GridPlot::mouseMoveEvent(event);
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
    GridPlot::mouseReleaseEvent(event);
    if (event->button() != Qt::LeftButton || !m_drag)
        return;
    const auto drag = *m_drag;
    m_drag.reset();
    const auto range = gridCell(drag.from).united(gridCell(drag.to));
    auto heads = m_layout.heads();
    std::erase_if(heads, [&](HeadId head) { return !range.contains(gridCell(head).center()); });
    if (m_layout.contains(drag.to))
        emit headChosen(drag.to);
    if (drag.beganOnBadge && drag.from == drag.to && !asksToSelect(event->modifiers()))
        emit badgeClicked(drag.to);
    else if (!heads.empty())
        toggleOrSelect(heads, event->modifiers());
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
    if (event->key() == Qt::Key_Escape && !m_selection.empty()) {
        emit selectionEdited({});
        return;
    }
    switch (event->key()) {
    case Qt::Key_Space: toggleOrSelect({m_current}, event->modifiers()); break;
    case Qt::Key_L:
        emit locksToggled(event->modifiers().testFlag(Qt::ShiftModifier) ? m_layout.heads(m_current.layer)
                                                                         : std::vector{m_current});
        break;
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
