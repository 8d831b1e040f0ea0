#include "widgets/historyplot.h"

#include "widgets/look.h"
#include "widgets/plotstyle.h"

#include <qcustomplot.h>

namespace headscope {

HistoryPlot::HistoryPlot(QWidget* parent) : QWidget(parent), m_plot(new QCustomPlot(this)) {
    setAccessibleName(tr("Change after each edit"));
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_plot);
    auto wholeNumbers = QSharedPointer<QCPAxisTickerFixed>::create();
    wholeNumbers->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    m_plot->xAxis->setTicker(wholeNumbers);
    m_plot->xAxis->setLabel(tr("change after each edit"));
    m_plot->yAxis->ticker()->setTickCount(4);
    m_plot->axisRect()->setMinimumMargins({0, 6, 4, 0});
    m_plot->setFocusPolicy(Qt::NoFocus);
}

void HistoryPlot::setPoints(const std::vector<Point>& points, int editCount, int currentEdit) {
    const auto background = palette().color(QPalette::Window);
    const auto muted = colourOf(Tone::Muted, palette());
    m_plot->setBackground(background);
    styleAxis(m_plot->xAxis, palette());
    styleAxis(m_plot->yAxis, palette());
    m_plot->yAxis->grid()->setVisible(true);
    m_plot->yAxis->grid()->setPen(blend(muted, background, 0.85F));
    m_plot->yAxis->grid()->setZeroLinePen(blend(muted, background, 0.3F));

    m_plot->clearPlottables();
    QCPRange range(-0.5, 0.5);
    for (const auto& [edit, estimate, isFinal] : points) {
        const auto colour = edit == currentEdit ? palette().color(QPalette::Highlight) : muted;
        const auto interval = estimate.interval.value_or(Interval{estimate.change(), estimate.change()});
        auto* whisker = new QCPCurve(m_plot->xAxis, m_plot->yAxis);
        whisker->addData(edit, interval.low);
        whisker->addData(edit, interval.high);
        whisker->setPen({colour, 1.5});
        auto* dot = m_plot->addGraph();
        dot->addData(edit, estimate.change());
        dot->setScatterStyle({QCPScatterStyle::ssCircle, colour, isFinal ? colour : background, 7});
        range.expand(QCPRange(interval.low, interval.high));
    }
    m_plot->xAxis->setRange(-0.4, std::max(editCount, 4) + 0.4);
    m_plot->yAxis->setRange(range.lower - range.size() * 0.08, range.upper + range.size() * 0.08);
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

} // namespace headscope
