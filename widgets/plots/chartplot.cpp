#include "widgets/plots/chartplot.h"

#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/plots/plotstyle.h"
#include "widgets/plots/replot.h"

#include <QHelpEvent>
#include <QToolTip>
#include <qcustomplot.h>

namespace headscope {

ChartPlot::ChartPlot(QWidget* parent) : QWidget(parent), m_plot(new QCustomPlot(this)) {
    setMinimumSize(180, 110);
    auto* layout = columnIn(this);
    layout->addWidget(m_plot);
    m_plot->setAttribute(Qt::WA_TransparentForMouseEvents);
    m_plot->setFocusPolicy(Qt::NoFocus);
    m_plot->setAutoAddPlottableToLegend(false);
    m_plot->axisRect()->setMinimumMargins({0, 8, 14, 0});

    // Above the data, the legend would hide some.
    auto* side = new QCPLayoutGrid;
    m_plot->plotLayout()->addElement(0, 1, side);
    m_plot->plotLayout()->setColumnStretchFactor(1, 0.001);
    m_plot->plotLayout()->setColumnSpacing(0);
    side->setRowSpacing(0);
    side->addElement(0, 0, m_plot->legend);
    side->addElement(1, 0, new QCPLayoutElement);
    side->setRowStretchFactor(0, 0.001);
    m_plot->legend->setBorderPen(Qt::NoPen);
    m_plot->legend->setBrush(Qt::NoBrush);
    m_plot->legend->setIconSize(12, 12);
    m_plot->legend->setIconTextPadding(4);
}

Figure ChartPlot::figure() {
    return {.widget = this, .plot = m_plot};
}

QColor ChartPlot::seriesColour(int series) const {
    const bool dark = isDark(palette());
    const std::array<QRgb, 5> colours{dark ? 0x56B4E9U : 0x0072B2U, dark ? 0xE69F00U : 0xD55E00U, 0x009E73U, 0xCC79A7U,
                                      dark ? 0xF0E442U : 0xE69F00U};
    constexpr std::array<QRgb, 5> blues{0x08306B, 0x4292C6, 0x08519C, 0x6BAED6, 0x2171B5};
    constexpr std::array<QRgb, 5> greys{0x000000, 0x808080, 0x404040, 0xA0A0A0, 0x606060};
    const auto scheme = paperSchemeOf(this);
    return (scheme == PaperScheme::Greys   ? greys
            : scheme == PaperScheme::Blues ? blues
                                           : colours)
        .at(series % colours.size());
}

QPoint ChartPlot::pixelAt(double x, double y) const {
    return QPointF(m_plot->xAxis->coordToPixel(x), m_plot->yAxis->coordToPixel(y)).toPoint();
}

QPointF ChartPlot::shareAt(double x, double y) const {
    const auto shareOf = [](double value, const QCPAxis* axis) {
        const auto range = axis->range();
        return axis->scaleType() == QCPAxis::stLinear
                   ? (value - range.lower) / range.size()
                   : std::log(value / range.lower) / std::log(range.upper / range.lower);
    };
    return {shareOf(x, m_plot->xAxis), shareOf(y, m_plot->yAxis)};
}

void ChartPlot::refill() {
    const auto background = palette().color(QPalette::Window);
    const auto ink = colourOf(Tone::Plain, palette());
    m_plot->clearPlottables();
    m_plot->clearItems();
    m_plot->setBackground(background);
    for (auto* axis : {m_plot->xAxis, m_plot->yAxis}) {
        styleAxis(axis, palette());
        axis->setBasePen(blend(ink, background, 0.4F));
        axis->setTickPen(axis->basePen());
        axis->setTickLength(0, 3);
        axis->grid()->setVisible(true);
        axis->grid()->setPen(blend(ink, background, 0.9F));
        axis->grid()->setZeroLinePen(blend(ink, background, 0.55F));
    }
    m_plot->legend->setFont(m_plot->xAxis->labelFont());
    m_plot->legend->setTextColor(ink);
    fill();
    const bool hasLegend = m_plot->legend->itemCount() > 0;
    m_plot->legend->setVisible(hasLegend);
    m_plot->legend->setMargins(hasLegend ? QMargins(0, 8, 2, 0) : QMargins());
    replotWhenSeen(m_plot);
}

bool ChartPlot::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const auto text = toolTipAt(help->pos());
    QToolTip::showText(help->globalPos(), text.isEmpty() ? text : plainToolTip(text), this);
    return true;
}

void ChartPlot::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        refill();
    QWidget::changeEvent(event);
}

} // namespace headscope
