#include "widgets/gridplot.h"

#include "widgets/plotstyle.h"

#include <qcustomplot.h>

namespace headscope {
namespace {

constexpr int colourLevels = 256;
constexpr int smallestLabelPixels = 9;
constexpr double fewestVisibleCells = 2;

/// Viridis (van der Walt and Smith, CC0), which is perceptually uniform.
QCPColorGradient viridis() {
    constexpr std::array<QRgb, 9> stops{0x440154, 0x472D7B, 0x3B528B, 0x2C728E, 0x21918C,
                                        0x28AE80, 0x5EC962, 0xADDC30, 0xFDE725};
    QCPColorGradient gradient;
    gradient.setLevelCount(colourLevels);
    for (std::size_t stop = 0; stop < stops.size(); ++stop)
        gradient.setColorStopAt(static_cast<double>(stop) / (stops.size() - 1), stops[stop]);
    return gradient;
}

} // namespace

class GridPlot::CellLayer : public QCPLayerable {
public:
    explicit CellLayer(GridPlot* owner) : QCPLayerable(owner->m_plot, "main"), m_owner(owner) {}

private:
    QRect clipRect() const override { return m_owner->cellArea(); }
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override { painter->setAntialiasing(false); }
    void draw(QCPPainter* painter) override { m_owner->drawCells(*painter); }

    GridPlot* m_owner;
};

GridPlot::GridPlot(Qt::Edge scaleEdge, QWidget* parent)
    : QWidget(parent), m_plot(new QCustomPlot(this)), m_scale(new QCPColorScale(m_plot)) {
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_plot);
    setMouseTracking(true);
    m_plot->setAttribute(Qt::WA_TransparentForMouseEvents);
    m_plot->setFocusPolicy(Qt::NoFocus);
    m_plot->yAxis->setRangeReversed(true);
    m_plot->axisRect()->setMinimumMargins({2, 4, 12, 0});
    for (auto* axis : {m_plot->xAxis, m_plot->yAxis})
        axis->setTicker(QSharedPointer<QCPAxisTickerText>::create());
    new CellLayer(this);

    auto gradient = viridis();
    for (int level = 0; level < colourLevels; ++level)
        m_colours.push_back(gradient.color(level + 0.5, {0, colourLevels - 1}));
    const bool isBelow = scaleEdge == Qt::BottomEdge;
    m_scale->setType(isBelow ? QCPAxis::atBottom : QCPAxis::atRight);
    m_scale->setGradient(gradient);
    m_scale->setBarWidth(8);
    m_scale->setMinimumMargins({});
    m_scale->axis()->ticker()->setTickCount(4);
    m_plot->plotLayout()->addElement(isBelow ? 1 : 0, isBelow ? 0 : 1, m_scale);
    m_plot->plotLayout()->setRowSpacing(2);
    auto* margins = new QCPMarginGroup(m_plot);
    const auto aligned = isBelow ? QCP::msLeft | QCP::msRight : QCP::msTop | QCP::msBottom;
    m_plot->axisRect()->setMarginGroup(aligned, margins);
    m_scale->setMarginGroup(aligned, margins);

    // Labels take room from the cells, and the cells' size decides which labels fit.
    connect(m_plot, &QCustomPlot::afterLayout, this, [this] {
        const bool columnsChanged = placeTicks(m_plot->xAxis, m_columns, cellArea().width() / m_view.width());
        const bool rowsChanged = placeTicks(m_plot->yAxis, m_rows, cellArea().height() / m_view.height());
        if (columnsChanged || rowsChanged)
            for (const auto phase :
                 {QCPLayoutElement::upPreparation, QCPLayoutElement::upMargins, QCPLayoutElement::upLayout})
                m_plot->plotLayout()->update(phase);
    });
    applyPalette();
}

void GridPlot::applyPalette() {
    m_plot->setBackground(palette().color(QPalette::Window));
    for (auto* axis : m_scale->axis()->axisRect()->axes() + m_plot->axisRect()->axes())
        styleAxis(axis, palette());
    redraw();
}

/// Shrinks the labels to fit, and below the smallest legible size leaves some out. True if anything changed.
bool GridPlot::placeTicks(QCPAxis* axis, const std::vector<Tick>& ticks, double pixelsPerCell) {
    const bool areSideBySide = axis->orientation() == Qt::Horizontal && axis->tickLabelRotation() == 0;
    const double room = pixelsPerCell / (areSideBySide ? 1.5 : 1.05);
    auto font = axis->tickLabelFont();
    const int usualPixels = std::max(smallestLabelPixels, QFontInfo(axis->labelFont()).pixelSize());
    font.setPixelSize(std::clamp(static_cast<int>(room), smallestLabelPixels, usualPixels));
    const auto stride = static_cast<std::size_t>(std::ceil((smallestLabelPixels - 1) / std::max(room, 0.01)));
    QMap<double, QString> shown;
    for (std::size_t tick = 0; tick < ticks.size(); tick += std::max<std::size_t>(stride, 1))
        shown.insert(ticks[tick].position, ticks[tick].label);

    auto ticker = axis->ticker().staticCast<QCPAxisTickerText>();
    const bool hasChanged = shown != ticker->ticks() || font != axis->tickLabelFont();
    ticker->setTicks(shown);
    axis->setTickLabelFont(font);
    axis->setTickLabels(!shown.isEmpty());
    return hasChanged;
}

void GridPlot::setGrid(const QSizeF& size, std::vector<Tick> columns, std::vector<Tick> rows) {
    m_extent = {{0, 0}, size.expandedTo({1, 1})};
    m_columns = std::move(columns);
    m_rows = std::move(rows);
    resetZoom();
    redraw();
}

void GridPlot::slantColumnLabels() {
    m_plot->xAxis->setTickLabelRotation(-50);
}

void GridPlot::setScale(double low, double high, const QString& title) {
    // Equal values still need a range to stand in.
    m_scale->setDataRange({low, QCPRange::validRange(low, high) ? high : low + 1});
    m_scale->setLabel(title);
    m_scale->axis()->setTickLabelColor(m_plot->xAxis->tickLabelColor());
    redraw();
}

void GridPlot::clearScale() {
    setScale(0, 1, " ");
    m_scale->axis()->setTickLabelColor(Qt::transparent);
}

QRgb GridPlot::colourOfValue(double value) const {
    const auto range = m_scale->dataRange();
    const double share = std::clamp((value - range.lower) / range.size(), 0.0, 1.0);
    return m_colours[std::lround(share * (colourLevels - 1))];
}

void GridPlot::setView(const QRectF& view) {
    QRectF bounded({}, view.size().boundedTo(m_extent.size()));
    bounded.moveTo(std::clamp(view.x(), 0.0, m_extent.width() - bounded.width()),
                   std::clamp(view.y(), 0.0, m_extent.height() - bounded.height()));
    m_plot->xAxis->setRange(bounded.left(), bounded.right());
    m_plot->yAxis->setRange(bounded.top(), bounded.bottom());
    if (std::exchange(m_view, bounded) == bounded)
        return;
    redraw();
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
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

void GridPlot::wheelEvent(QWheelEvent* event) {
    const QPointF notches = QPointF(event->angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
    if (event->modifiers().testFlag(Qt::ControlModifier))
        zoom(std::pow(1.25, notches.y()), toGrid(event->position()));
    else
        setView(m_view.translated(-(event->modifiers().testFlag(Qt::ShiftModifier) ? notches.transposed() : notches)));
}

void GridPlot::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        applyPalette();
    QWidget::changeEvent(event);
}

} // namespace headscope
