#include "app/gui/pages/tryit/headthumbnails.h"

#include "app/gui/pages/tryit/attentionscale.h"
#include "widgets/look.h"
#include "widgets/plots/plotstyle.h"

#include <QElapsedTimer>
#include <QLayout>
#include <QMouseEvent>
#include <QPainter>

namespace headscope {
namespace {

constexpr double smallestCellPixels = 26;
constexpr int highestResolution = 128;
constexpr int millisecondsPerRepaint = 8;
/// The changes of all heads cannot be known before each is drawn, so their scale is fixed.
constexpr double largestChange = 0.25;

} // namespace

HeadThumbnails::HeadThumbnails(QWidget* parent) : GridPlot(Qt::RightEdge, parent) {
    setAccessibleName(tr("Attention of all heads"));
    setMinimumSize(200, 120);
    setAxisTitles(tr("head"), tr("layer"));
    clearScale();
}

void HeadThumbnails::setHeadLayout(const HeadLayout& layout) {
    m_layout = layout;
    m_layers = layout.layers();
    std::vector<Tick> columns, rows;
    columns.reserve(layout.widestLayer());
    rows.reserve(m_layers.size());
    for (int head = 0; head < layout.widestLayer(); ++head)
        columns.push_back({head + 0.5, QString::number(head)});
    for (const auto layer : m_layers)
        rows.push_back({static_cast<double>(rows.size()) + 0.5, toQString(layer.name())});
    setGrid(gridSize(), std::move(columns), std::move(rows));
    setSource({}, {}, false);
    fitView();
}

void HeadThumbnails::setSource(Source source, std::string model, bool areDifferences) {
    m_source = std::move(source);
    m_model = std::move(model);
    m_areDifferences = areDifferences;
    m_images.clear();
    m_isComplete = !m_source;
    setColourMap(areDifferences ? ColourMap::RedAboveZero : ColourMap::Sequential);
    if (!m_source)
        clearScale();
    else if (areDifferences)
        setScale(-largestChange, largestChange, tr("change, cut at ±%1").arg(largestChange));
    else
        setScale(0, 1, tr("weight / head's largest"));
}

void HeadThumbnails::setHeadMask(const HeadMask& mask) {
    m_mask = mask;
    redraw();
}

void HeadThumbnails::setCurrentHead(HeadId head) {
    m_current = head;
    revealCurrentHead();
    redraw();
}

void HeadThumbnails::setStale(bool isStale) {
    m_isStale = isStale;
    redraw();
}

QRectF HeadThumbnails::gridCell(HeadId head) const {
    return QRect(head.index, static_cast<int>(std::ranges::find(m_layers, head.layer) - m_layers.begin()), 1, 1);
}

QRectF HeadThumbnails::cellRect(HeadId head) const {
    return toPixels(gridCell(head)).adjusted(1, 1, -1, -1);
}

std::optional<HeadId> HeadThumbnails::headAt(const QPointF& pixel) const {
    const auto point = toGrid(pixel);
    if (!cellArea().contains(pixel.toPoint()) || point.y() < 0 || point.y() >= gridSize().height())
        return std::nullopt;
    const HeadId head{m_layers[static_cast<std::size_t>(point.y())], static_cast<int>(point.x())};
    return m_layout.contains(head) ? std::optional(head) : std::nullopt;
}

void HeadThumbnails::fitView() {
    constexpr QSize labelsAndScale(120, 24);
    const auto room = [&] { return QSizeF((size() - labelsAndScale).expandedTo({1, 1})); };
    const QSizeF grid = gridSize().expandedTo({1, 1});
    // Cells may be half as wide again as they are high, or the reverse.
    const double width = std::max(smallestCellPixels * 0.75, room().width() / grid.width());
    const double height = std::max(smallestCellPixels, width / 1.5);
    setMaximumHeight(std::max(minimumHeight(), qRound(grid.height() * width * 1.5) + labelsAndScale.height()));
    // If that has shrunk this widget as it is first shown, Qt sends no event for it.
    layout()->setGeometry(rect());
    setView({view().topLeft(), QSizeF(room().width() / width, room().height() / height)});
    revealCurrentHead();
}

void HeadThumbnails::revealCurrentHead() {
    const auto cell = gridCell(m_current);
    auto view = this->view();
    view.moveTo(std::min(std::max(view.left(), cell.right() - view.width()), cell.left()),
                std::min(std::max(view.top(), cell.bottom() - view.height()), cell.top()));
    setView(view);
}

QImage HeadThumbnails::thumbnailOf(HeadId head, int resolution) const {
    const auto whole = m_source(head).map;
    const auto map = pooled(whole, {0, whole.queries, 0, whole.keys}, resolution, resolution);
    const float unit = m_areDifferences ? 1 : std::max(largestMagnitude(map), std::numeric_limits<float>::min());
    QImage image(map.keys, map.queries, QImage::Format_RGB32);
    for (int query = 0; query < map.queries; ++query)
        std::ranges::transform(map.row(query), reinterpret_cast<QRgb*>(image.scanLine(query)),
                               [this, unit](float weight) { return colourOfValue(weight / unit); });
    // Viewers of SVG and PDF blur an image as they enlarge it.
    return isOnPaper(this) && !image.isNull() ? image.scaled(4 * resolution, 4 * resolution) : image;
}

void HeadThumbnails::drawCells(QPainter& painter) {
    // No more rows or columns than pixels, or drawing would drop some.
    const auto cell = cellRect(m_current).size() * devicePixelRatioF();
    const int fitting = std::clamp(static_cast<int>(std::min(cell.width(), cell.height())), 4, highestResolution);
    const int resolution = isOnPaper(this) ? paperResolution() : fitting / 4 * 4;
    if (std::exchange(m_resolution, resolution) != resolution)
        m_images.clear();
    QElapsedTimer spent;
    spent.start();
    m_isComplete = true;
    int made = 0;
    for (const auto head : m_layout.heads()) {
        if (!view().intersects(gridCell(head)))
            continue;
        if (m_source && !m_images.contains(head)) {
            if (made++ == 0 || isOnPaper(this) || !spent.hasExpired(millisecondsPerRepaint))
                m_images[head] = thumbnailOf(head, resolution);
            else
                m_isComplete = false;
        }
        const auto image = m_images.find(head);
        painter.setOpacity((m_isStale ? staleOpacity : 1) * (m_mask.isOff(head) ? 0.45 : 1));
        if (image != m_images.end() && !image->second.isNull())
            painter.drawImage(cellRect(head), image->second);
        else
            painter.fillRect(cellRect(head), palette().midlight());
        painter.setOpacity(1);
        drawMarks(painter, head);
    }
    for (const auto head : m_layout.removedHeads())
        painter.fillRect(cellRect(head), QBrush(colourOf(Tone::Muted, palette()), Qt::BDiagPattern));
    if (!m_isComplete)
        redraw();
}

void HeadThumbnails::drawMarks(QPainter& painter, HeadId head) const {
    const auto cell = cellRect(head);
    if (m_mask.isOff(head)) {
        const double arm = std::min(cell.width(), cell.height()) * 0.3;
        const auto centre = cell.center();
        painter.save();
        painter.setRenderHint(QPainter::Antialiasing);
        painter.setPen({colourOf(Tone::Plain, palette()), 1.8, Qt::SolidLine, Qt::RoundCap});
        painter.drawLine(centre + QPointF(-arm, -arm), centre + QPointF(arm, arm));
        painter.drawLine(centre + QPointF(-arm, arm), centre + QPointF(arm, -arm));
        painter.restore();
    }
    if (head == m_current && !isOnPaper(this)) {
        painter.setBrush(Qt::NoBrush);
        painter.setPen({currentHeadColour(), 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin});
        painter.drawRect(cell);
    }
}

int HeadThumbnails::paperResolution() const {
    constexpr std::size_t mostLargeThumbnails = 256;
    return m_layout.heads().size() > mostLargeThumbnails ? 16 : 32;
}

QSize HeadThumbnails::paperSize() const {
    const int side = paperResolution() * 3 / 2 + 2;
    return (gridSize() * side).expandedTo({200, 160}) + QSize(150, 60);
}

CsvTable HeadThumbnails::numbers() const {
    CsvTable table{attentionColumns()};
    if (m_source)
        for (const auto head : m_layout.heads())
            appendAttentionRows(table, head, m_model, coarsened(m_source(head), paperResolution()));
    return table;
}

QString HeadThumbnails::toolTipAt(const QPoint& pixel) const {
    const auto head = headAt(pixel);
    return head ? toQString(head->name()) + (m_mask.isOffEverywhere(*head) ? tr(" (off)")
                                             : m_mask.isOff(*head)         ? tr(" (off at some positions)")
                                                                           : QString())
                : QString();
}

void HeadThumbnails::changeEvent(QEvent* event) {
    GridPlot::changeEvent(event);
    if (event->type() != QEvent::PaletteChange || isOnPaper(this) == m_screenView.has_value())
        return;
    m_images.clear();
    if (m_screenView) {
        setView(*std::exchange(m_screenView, std::nullopt));
    } else {
        m_screenView = view();
        resetZoom();
    }
}

void HeadThumbnails::resizeEvent(QResizeEvent*) {
    fitView();
}

void HeadThumbnails::mousePressEvent(QMouseEvent* event) {
    GridPlot::mousePressEvent(event);
    if (const auto head = headAt(event->position()); head && event->button() == Qt::LeftButton)
        emit headChosen(*head);
}

} // namespace headscope
