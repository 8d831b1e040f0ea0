#include "widgets/plots/gridplot.h"

#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/plots/plotstyle.h"
#include "widgets/plots/replot.h"

#include <QHelpEvent>
#include <QToolTip>
#include <qcustomplot.h>
#include <span>

namespace headscope {
namespace {

constexpr int colourLevels = 256;
constexpr int smallestLabelPixels = 9;
constexpr double slantDegrees = -50;
constexpr int mostScaleNumbers = 4;
constexpr double fewestVisibleCells = 2;

constexpr int mostVectorCells = 128 * 128;

QCPColorGradient gradientOf(ColourMap map, PaperScheme scheme) {
    // Viridis (van der Walt and Smith, CC0), which is perceptually uniform, and ColorBrewer's RdBu (Cynthia Brewer).
    constexpr std::array<QRgb, 9> viridis{0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C,
                                          0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725};
    constexpr std::array<QRgb, 9> redToBlue{0xB2182B, 0xD6604D, 0xF4A582, 0xFDDBC7, 0xF7F7F7,
                                            0xD1E5F0, 0x92C5DE, 0x4393C3, 0x2166AC};
    // No scale of greys has two signs, so Brewer's PuOr serves, whose sides a copier keeps apart.
    constexpr std::array<QRgb, 3> orangeToPurple{0xE66101, 0xF7F7F7, 0x3F1A70};
    constexpr std::array<QRgb, 3> blues{0xF7FBFF, 0x6BAED6, 0x08306B};
    constexpr std::array<QRgb, 2> greys{0xF5F5F5, 0x000000};
    using Stops = std::span<const QRgb>;
    const auto rising = scheme == PaperScheme::Greys   ? Stops(greys)
                        : scheme == PaperScheme::Blues ? Stops(blues)
                                                       : Stops(viridis);
    const auto diverging = scheme == PaperScheme::Colour ? Stops(redToBlue) : Stops(orangeToPurple);
    const auto stops = map == ColourMap::Sequential ? rising : diverging;
    QCPColorGradient gradient;
    gradient.setLevelCount(colourLevels);
    for (std::size_t stop = 0; stop < stops.size(); ++stop)
        gradient.setColorStopAt(static_cast<double>(stop) / static_cast<double>(stops.size() - 1), stops[stop]);
    return map == ColourMap::RedAboveZero ? gradient.inverted() : gradient;
}

} // namespace

class GridPlot::CellLayer : public QCPLayerable {
public:
    explicit CellLayer(GridPlot* owner) : QCPLayerable(owner->m_plot), m_owner(owner) {}

    void redrawSoon() {
        const auto draw = [this] {
            m_isDue = false;
            layer()->replot();
        };
        if (!std::exchange(m_isDue, true))
            QMetaObject::invokeMethod(this, draw, Qt::QueuedConnection);
    }

private:
    QRect clipRect() const override { return m_owner->cellArea(); }
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(false); }
    void draw(QCPPainter* painter) override {
        m_owner->drawCells(*painter);
        if (painter->paintEngine()->type() == QPaintEngine::SVG)
            m_owner->coverOverflow(*painter);
    }

    GridPlot* m_owner;
    bool m_isDue = false;
};

GridPlot::GridPlot(Qt::Edge scaleEdge, QWidget* parent)
    : QWidget(parent), m_plot(new QCustomPlot(this)), m_scale(new QCPColorScale(m_plot)), m_cells(new CellLayer(this)) {
    auto* layout = columnIn(this);
    layout->addWidget(m_plot);
    setMouseTracking(true);
    m_plot->setAttribute(Qt::WA_TransparentForMouseEvents);
    m_plot->setFocusPolicy(Qt::NoFocus);
    m_plot->yAxis->setRangeReversed(true);
    m_plot->axisRect()->setMinimumMargins({2, 4, 12, 0});
    for (auto* axis : {m_plot->xAxis, m_plot->yAxis})
        axis->setTicker(QSharedPointer<QCPAxisTickerText>::create());

    setColourMap(ColourMap::Sequential);
    const bool isBelow = scaleEdge == Qt::BottomEdge;
    m_scale->setType(isBelow ? QCPAxis::atBottom : QCPAxis::atRight);
    m_scale->setBarWidth(8);
    m_scale->setMinimumMargins({});
    m_scale->axis()->ticker()->setTickCount(mostScaleNumbers);
    m_plot->plotLayout()->addElement(isBelow ? 1 : 0, isBelow ? 0 : 1, m_scale);
    m_plot->plotLayout()->setRowSpacing(2);
    m_scale->setLayer("axes");
    auto* margins = new QCPMarginGroup(m_plot);
    const auto aligned = isBelow ? QCP::msLeft | QCP::msRight : QCP::msTop | QCP::msBottom;
    m_plot->axisRect()->setMarginGroup(aligned, margins);
    m_scale->setMarginGroup(aligned, margins);

    // Labels take room from the cells, and the cells' size decides which labels fit.
    connect(m_plot, &QCustomPlot::afterLayout, this, [this] {
        const bool columnsChanged = placeTicks(m_plot->xAxis, m_columns, cellArea().width() / m_view.width());
        const bool rowsChanged = placeTicks(m_plot->yAxis, m_rows, cellArea().height() / m_view.height());
        if (const bool scaleChanged = fitScale(); scaleChanged || columnsChanged || rowsChanged)
            for (const auto phase :
                 {QCPLayoutElement::upPreparation, QCPLayoutElement::upMargins, QCPLayoutElement::upLayout})
                m_plot->plotLayout()->update(phase);
    });
    applyPalette();
}

void GridPlot::applyPalette() {
    setColourMap(m_colourMap.first);
    m_plot->setBackground(palette().color(QPalette::Window));
    const bool showsScale = m_scale->axis()->tickLabelColor() != Qt::transparent;
    for (auto* axis : m_scale->axis()->axisRect()->axes() + m_plot->axisRect()->axes())
        styleAxis(axis, palette());
    if (!showsScale)
        clearScale();
    m_plot->xAxis->setLabel(isOnPaper(this) ? m_columnsTitle : QString());
    m_plot->yAxis->setLabel(isOnPaper(this) ? m_rowsTitle : QString());
    // The scale shares the cells' margins, and would keep the widest that it has ever had.
    m_scale->setMargins({});
    // The overlay is redrawn without the axes. On paper they must lie above coverOverflow().
    m_cells->setLayer(isOnPaper(this) ? "main" : "overlay");
    replotWhenSeen(m_plot);
}

/// Qt's SVG writer cannot clip, so what a zoomed grid draws beyond its area is painted over.
void GridPlot::coverOverflow(QPainter& painter) const {
    if (m_view == m_extent || m_isCropped)
        return;
    const auto page = painter.transform().inverted().mapRect(painter.viewport());
    for (const auto& part : QRegion(page).subtracted(cellArea()))
        painter.fillRect(part, palette().window());
}

Figure GridPlot::figure() {
    return {.size = paperSize(),
            .widget = this,
            .plot = m_plot,
            .numbers = [this] { return numbers(); },
            .leftOutLabels = [this] { return m_thinnedOnPaper.toInt() != 0; }};
}

std::function<void()> GridPlot::cropTo(const QRectF& cells) {
    const auto before = m_view;
    const QSignalBlocker quiet(this);
    m_isCropped = true;
    setView(cells);
    return [this, before] {
        const QSignalBlocker quietAgain(this);
        m_isCropped = false;
        setView(before);
    };
}

QSize GridPlot::paperSize() const {
    constexpr double cellPixels = 16, shortest = 240, longest = 820;
    constexpr QSize labelRoom(170, 110);
    const auto side = [=](double cells) { return qRound(std::clamp(cells * cellPixels, shortest, longest)); };
    return QSize(side(m_view.width()), side(m_view.height())) + labelRoom;
}

/// Shrinks the labels to fit, and below the smallest legible size leaves some out. True if anything changed.
bool GridPlot::placeTicks(QCPAxis* axis, const std::vector<Tick>& ticks, double pixelsPerCell) {
    constexpr double stacked = 1.05, slanted = 1.4, sideBySide = 1.65;
    const double turnBefore = axis->tickLabelRotation();
    double room = pixelsPerCell / (axis->orientation() == Qt::Vertical ? stacked : sideBySide);
    if (turnBefore != 0) {
        // Upright labels are harder to read, but more of them fit.
        const bool maySlant = pixelsPerCell / slanted >= smallestLabelPixels;
        axis->setTickLabelRotation(maySlant ? slantDegrees : -90);
        room = pixelsPerCell / (maySlant ? slanted : stacked);
    }
    auto font = axis->tickLabelFont();
    const int usualPixels = std::max(smallestLabelPixels, QFontInfo(axis->labelFont()).pixelSize());
    font.setPixelSize(std::clamp(static_cast<int>(room), smallestLabelPixels, usualPixels));
    const auto stride = static_cast<std::size_t>(std::ceil((smallestLabelPixels - 1) / std::max(room, 0.01)));
    QMap<double, QString> shown;
    for (std::size_t tick = 0; tick < ticks.size(); tick += std::max<std::size_t>(stride, 1))
        shown.insert(ticks[tick].position, ticks[tick].label);

    // Where some labels are left out, a mark shows which cell each of the others names.
    const bool isThinned = stride > 1 && ticks.size() > 1;
    axis->setTickPen(isThinned ? axis->tickLabelColor() : QColor(Qt::transparent));
    axis->setTickLength(0, 2);
    if (isOnPaper(this))
        m_thinnedOnPaper.setFlag(axis->orientation(), isThinned);

    auto ticker = axis->ticker().staticCast<QCPAxisTickerText>();
    const bool hasChanged =
        shown != ticker->ticks() || font != axis->tickLabelFont() || turnBefore != axis->tickLabelRotation();
    ticker->setTicks(shown);
    axis->setTickLabelFont(font);
    axis->setTickLabels(!shown.isEmpty());
    return hasChanged;
}

/// Under a narrow map the scale gets fewer numbers and narrower letters, as a change in height would move the cells.
bool GridPlot::fitScale() {
    auto* axis = m_scale->axis();
    if (axis->orientation() != Qt::Horizontal)
        return false;
    const int count = std::clamp(cellArea().width() / QFontMetrics(axis->tickLabelFont()).horizontalAdvance("−0.000"),
                                 1, mostScaleNumbers);
    auto font = axis->labelFont();
    font.setStretch(QFont::Unstretched);
    const int room = 2 * (m_plot->viewport().right() - cellArea().center().x());
    const int needed = std::max(1, QFontMetrics(font).horizontalAdvance(axis->label()));
    font.setStretch(std::clamp<int>(97 * room / needed, QFont::ExtraCondensed, QFont::Unstretched));
    const bool hasChanged = count != axis->ticker()->tickCount() || font != axis->labelFont();
    axis->ticker()->setTickCount(count);
    axis->setLabelFont(font);
    return hasChanged;
}

void GridPlot::setGrid(const QSizeF& size, std::vector<Tick> columns, std::vector<Tick> rows) {
    m_extent = {{0, 0}, size.expandedTo({1, 1})};
    m_columns = std::move(columns);
    m_rows = std::move(rows);
    m_scale->setMargins({});
    resetZoom();
    replotWhenSeen(m_plot);
}

void GridPlot::slantColumnLabels() {
    m_plot->xAxis->setTickLabelRotation(slantDegrees);
}

void GridPlot::setAxisTitles(const QString& columns, const QString& rows) {
    m_columnsTitle = columns;
    m_rowsTitle = rows;
}

void GridPlot::setColourMap(ColourMap map) {
    const std::pair colours{map, paperSchemeOf(this)};
    if (std::exchange(m_colourMap, colours) == colours && !m_colours.empty())
        return;
    auto gradient = gradientOf(map, colours.second);
    m_colours.resize(colourLevels);
    for (int level = 0; level < colourLevels; ++level)
        m_colours[level] = gradient.color(level + 0.5, {0, colourLevels - 1});
    m_scale->setGradient(gradient);
    replotWhenSeen(m_plot);
}

void GridPlot::setScale(double low, double high, const QString& title) {
    showScale(low, high, title, m_plot->xAxis->tickLabelColor());
}

void GridPlot::clearScale() {
    showScale(0, 1, " ", Qt::transparent);
}

void GridPlot::showScale(double low, double high, const QString& title, const QColor& numbers) {
    // Equal values still need a range to stand in.
    const QCPRange range(low, QCPRange::validRange(low, high) ? high : low + 1);
    if (range == m_scale->dataRange() && title == m_scale->label() && numbers == m_scale->axis()->tickLabelColor()) {
        redraw();
        return;
    }
    m_scale->setDataRange(range);
    m_scale->setLabel(title);
    m_scale->axis()->setTickLabelColor(numbers);
    replotWhenSeen(m_plot);
}

QRgb GridPlot::colourOfValue(double value) const {
    const auto range = m_scale->dataRange();
    const double share = std::clamp((value - range.lower) / range.size(), 0.0, 1.0);
    return m_colours[std::lround(share * (colourLevels - 1))];
}

void GridPlot::drawCellImage(QPainter& painter, const QImage& image) const {
    const auto visible = m_view.toAlignedRect().intersected(image.rect());
    if (visible.isEmpty())
        return;
    if (visible.width() * visible.height() > mostVectorCells) {
        // Viewers blur an image as they enlarge it.
        const int factor = std::max(1, 2048 / std::max(visible.width(), visible.height()));
        painter.drawImage(toPixels(visible), image.copy(visible).scaled(visible.size() * factor));
    } else {
        // Each cell reaches under the next, or viewers would show seams.
        for (int row = visible.top(); row <= visible.bottom(); ++row)
            for (int column = visible.left(); column <= visible.right(); ++column)
                painter.fillRect(toPixels(QRectF(column, row, 1.5, 1.5) & visible & m_view),
                                 image.pixelColor(column, row));
    }
}

void GridPlot::setView(const QRectF& view) {
    QRectF bounded({}, view.size().boundedTo(m_extent.size()));
    bounded.moveTo(std::clamp(view.x(), 0.0, m_extent.width() - bounded.width()),
                   std::clamp(view.y(), 0.0, m_extent.height() - bounded.height()));
    m_plot->xAxis->setRange(bounded.left(), bounded.right());
    m_plot->yAxis->setRange(bounded.top(), bounded.bottom());
    if (std::exchange(m_view, bounded) == bounded)
        return;
    replotWhenSeen(m_plot);
    emit viewChanged(m_view);
}

void GridPlot::zoom(double factor, const QPointF& fixedPoint) {
    const double longerSide = std::max(m_view.width(), m_view.height());
    factor = std::min(factor, std::max(1.0, longerSide / fewestVisibleCells));
    setView({fixedPoint + (m_view.topLeft() - fixedPoint) / factor, m_view.size() / factor});
}

QRectF GridPlot::toPixels(const QRectF& cells) const {
    const auto pixel = [this](const QPointF& point) {
        return QPointF(m_plot->xAxis->coordToPixel(point.x()), m_plot->yAxis->coordToPixel(point.y()));
    };
    return {pixel(cells.topLeft()), pixel(cells.bottomRight())};
}

QPointF GridPlot::toGrid(const QPointF& pixel) const {
    return {m_plot->xAxis->pixelToCoord(pixel.x()), m_plot->yAxis->pixelToCoord(pixel.y())};
}

QRect GridPlot::cellArea() const {
    return m_plot->axisRect()->rect();
}

void GridPlot::redraw() {
    if (m_plot->isVisible())
        m_cells->redrawSoon();
    else
        replotWhenSeen(m_plot);
}

void GridPlot::mousePressEvent(QMouseEvent* event) {
    if (event->button() == Qt::MiddleButton || (m_pansByDrag && event->button() == Qt::LeftButton))
        m_grip = toGrid(event->position());
}

void GridPlot::mouseMoveEvent(QMouseEvent* event) {
    if (m_grip)
        setView(m_view.translated(*m_grip - toGrid(event->position())));
}

void GridPlot::mouseReleaseEvent(QMouseEvent*) {
    m_grip.reset();
}

void GridPlot::wheelEvent(QWheelEvent* event) {
    const QPointF notches = QPointF(event->angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
    if (event->modifiers().testFlag(Qt::ControlModifier))
        zoom(std::pow(1.25, notches.y()), toGrid(event->position()));
    else
        setView(m_view.translated(-(event->modifiers().testFlag(Qt::ShiftModifier) ? notches.transposed() : notches)));
}

bool GridPlot::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto text = toolTipAt(help->pos());
    QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plainToolTip(text), this);
    return true;
}

void GridPlot::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        applyPalette();
    QWidget::changeEvent(event);
}

} // namespace headscope
