#include "widgets/plots/gridview.h"

#include "widgets/estimatetext.h"
#include "widgets/look.h"
#include "widgets/plots/plotstyle.h"

#include <QMouseEvent>
#include <QPainter>

namespace headscope {

GridView::GridView(QWidget* parent) : GridPlot(Qt::RightEdge, parent) {
    slantColumnLabels();
    setColourMap(ColourMap::RedBelowZero);
}

void GridView::setCells(Grid grid) {
    const bool isSameShape = grid.columns == m_grid.columns &&
                             std::ranges::equal(grid.rows, m_grid.rows, {}, &Grid::Row::name, &Grid::Row::name);
    m_grid = std::move(grid);
    std::vector<Tick> columns, rows;
    for (const auto& name : m_grid.columns)
        columns.push_back({static_cast<double>(columns.size()) + 0.5, toQString(name).left(20)});
    for (const auto& row : m_grid.rows)
        rows.push_back({static_cast<double>(rows.size()) + 0.5, toQString(row.name)});
    // Otherwise the zoom stays.
    if (const QSizeF size(static_cast<double>(columns.size()), static_cast<double>(rows.size())); !isSameShape)
        setGrid(size, std::move(columns), std::move(rows));
    constexpr int pixelsForText = 12, pixelsForLabels = 70;
    setMinimumHeight(hasTexts() ? pixelsForText * static_cast<int>(m_grid.rows.size()) + pixelsForLabels : 0);
    setAxisTitles(toQString(m_grid.columnTitle), toQString(m_grid.rowTitle));
    setScale(-m_grid.largest(), m_grid.largest(), toQString(m_grid.scale));
}

void GridView::drawCells(QPainter& painter) {
    constexpr int smallestPixels = 9;
    const auto empty = blend(palette().color(QPalette::Window), colourOf(Tone::Plain, palette()), 0.22F);
    const auto usual = cellRect(0, 0);
    auto letters = font();
    letters.setPixelSize(
        std::clamp(usual.height() - 3, smallestPixels, std::max(smallestPixels, QFontInfo(font()).pixelSize() - 1)));
    painter.setFont(letters);
    const auto visible = view().adjusted(0.01, 0.01, -0.01, -0.01).toAlignedRect();
    for (int row = visible.top(); row <= visible.bottom() && row < std::ssize(m_grid.rows); ++row) {
        for (int column = visible.left(); column <= visible.right() && column < std::ssize(m_grid.columns); ++column) {
            const auto& cell = m_grid.rows[row].cells[column];
            const auto rect = cellRect(row, column).adjusted(0, 0, -1, -1);
            const auto colour = cell.value ? QColor(colourOfValue(*cell.value)) : empty;
            painter.fillRect(rect.adjusted(0, 0, 1, 1), blend(palette().color(QPalette::Window), empty, 0.4F));
            painter.fillRect(rect, colour);
            painter.setPen(inkOn(colour));
            if (rect.height() >= smallestPixels && rect.width() >= 3 * smallestPixels)
                painter.drawText(rect, Qt::AlignCenter,
                                 painter.fontMetrics().elidedText(toQString(cell.text), Qt::ElideRight, rect.width()));
        }
    }
}

QSize GridView::paperSize() const {
    return {qRound(std::clamp(view().width() * (hasTexts() ? 60 : 28), 240.0, 1000.0)) + 170,
            qRound(std::clamp(view().height() * 18, 120.0, 900.0)) + 110};
}

std::optional<QPoint> GridView::cellAt(const QPointF& pixel) const {
    const QPoint cell(qFloor(toGrid(pixel).x()), qFloor(toGrid(pixel).y()));
    const QRect all(0, 0, static_cast<int>(m_grid.columns.size()), static_cast<int>(m_grid.rows.size()));
    return cellArea().contains(pixel.toPoint()) && all.contains(cell) ? std::optional(cell) : std::nullopt;
}

QString GridView::toolTipAt(const QPoint& pixel) const {
    const auto at = cellAt(pixel);
    if (!at)
        return {};
    const auto& row = m_grid.rows[at->y()];
    const auto& [value, text, mask] = row.cells[at->x()];
    QStringList lines{toQString(m_grid.rowTitle + ": " + row.name),
                      toQString(m_grid.columnTitle + ": " + m_grid.columns[at->x()]), toQString(text),
                      toQString(m_grid.scale) + ": " + shortNumber(value),
                      mask.empty() ? QString() : tr("Click to switch it off there.")};
    lines.removeAll(QString());
    return lines.join('\n');
}

void GridView::wheelEvent(QWheelEvent* event) {
    const auto before = view();
    GridPlot::wheelEvent(event);
    // What does not move the cells scrolls the page.
    event->setAccepted(view() != before);
}

void GridView::mouseReleaseEvent(QMouseEvent* event) {
    GridPlot::mouseReleaseEvent(event);
    if (const auto at = cellAt(event->position()); at && event->button() == Qt::LeftButton)
        if (const auto mask = m_grid.rows[at->y()].cells[at->x()].mask; !mask.empty())
            emit maskPicked(mask);
}

} // namespace headscope
