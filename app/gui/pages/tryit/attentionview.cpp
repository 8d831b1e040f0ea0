#include "app/gui/pages/tryit/attentionview.h"

#include "app/gui/controls/tokenlabel.h"
#include "widgets/look.h"

#include <QPainter>

namespace headscope {
namespace {

std::vector<GridPlot::Tick> ticksOf(const QStringList& labels) {
    std::vector<GridPlot::Tick> ticks;
    ticks.reserve(labels.size());
    for (const auto& label : labels)
        ticks.push_back({static_cast<double>(ticks.size()) + 0.5, label});
    return ticks;
}

} // namespace

AttentionView::AttentionView(QWidget* parent) : GridPlot(Qt::RightEdge, parent) {
    setAccessibleName(tr("Attention matrix"));
    setMinimumSize(200, 140);
    slantColumnLabels();
    setAxisTitles(tr("key (attended to)"), tr("query (attending)"));
    setPansByDrag(true);
    clearScale();
}

void AttentionView::setAttention(AttentionGrid grid, AttentionScale scale) {
    // The zoom stays while the user steps through the heads of one sentence.
    if (grid.queries != m_grid.queries || grid.keys != m_grid.keys) {
        m_queries = tokenLabels(grid.queries);
        m_keys = tokenLabels(grid.keys);
        setGrid(QSize(grid.map.keys, grid.map.queries), ticksOf(m_keys), ticksOf(m_queries));
    }
    m_grid = std::move(grid);
    setColourMap(scale.isSigned ? ColourMap::RedAboveZero : ColourMap::Sequential);
    if (m_grid.isEmpty())
        clearScale();
    else
        setScale(scale.lowest(), scale.largest, scale.title());
}

void AttentionView::setStale(bool isStale) {
    m_isStale = isStale;
    redraw();
}

QImage AttentionView::imageOf(const AttentionMap& map) const {
    QImage image(map.keys, map.queries, QImage::Format_RGB32);
    for (int query = 0; query < map.queries; ++query)
        std::ranges::transform(map.row(query), reinterpret_cast<QRgb*>(image.scanLine(query)),
                               [this](float weight) { return colourOfValue(weight); });
    return image;
}

void AttentionView::drawCells(QPainter& painter) {
    if (m_grid.isEmpty())
        return;
    painter.setOpacity(m_isStale ? staleOpacity : 1);
    if (isOnPaper(this)) {
        drawCellImage(painter, imageOf(m_grid.map));
    } else {
        const auto cells = view().toAlignedRect() & QRect(0, 0, m_grid.map.keys, m_grid.map.queries);
        const auto pixels = cellArea().size() * devicePixelRatioF();
        const MapPart visible{cells.top(), cells.height(), cells.left(), cells.width()};
        painter.drawImage(toPixels(cells), imageOf(pooled(m_grid.map, visible, pixels.height(), pixels.width())));
    }
    painter.setOpacity(1);
}

QString AttentionView::toolTipAt(const QPoint& pixel) const {
    const auto point = toGrid(pixel);
    const int query = static_cast<int>(point.y()), key = static_cast<int>(point.x());
    if (!cellArea().contains(pixel) || !QRect(0, 0, m_grid.map.keys, m_grid.map.queries).contains(key, query))
        return {};
    constexpr int longest = 60;
    return (m_isStale ? tr("%1 → %2: %3 (out of date)") : tr("%1 → %2: %3"))
        .arg(tokenLabel(m_grid.queries[query].text, longest), tokenLabel(m_grid.keys[key].text, longest),
             formatNumber(m_grid.map.at(query, key), 4));
}

} // namespace headscope
