#include "widgets/historyplot.h"

#include "widgets/look.h"
#include "widgets/plotstyle.h"

#include <qcustomplot.h>

namespace headscope {

HistoryPlot::HistoryPlot(QWidget* parent) : QWidget(parent), m_plot(new QCustomPlot(this)) {
    setAccessibleName(tr("Change after each edit"));
    setMinimumHeight(7 * fontMetrics().lineSpacing());
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_plot);
    auto wholeNumbers = QSharedPointer<QCPAxisTickerFixed>::create();
    wholeNumbers->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    m_plot->xAxis->setTicker(wholeNumbers);
    m_plot->axisRect()->setMinimumMargins({0, 6, 4, 0});
    m_plot->setFocusPolicy(Qt::NoFocus);
}

void HistoryPlot::showMetric(Metric metric) {
    const auto background = palette().color(QPalette::Window);
    const auto muted = colourOf(Tone::Muted, palette());
    m_plot->setBackground(background);
    styleAxis(m_plot->xAxis, palette());
    styleAxis(m_plot->yAxis, palette());
    m_plot->yAxis->grid()->setVisible(true);
    m_plot->yAxis->grid()->setPen(blend(muted, background, 0.85F));
    m_plot->yAxis->grid()->setZeroLinePen(blend(muted, background, 0.3F));

    const bool isRatio = metric == Metric::Perplexity;
    m_plot->xAxis->setLabel(
        (isRatio ? tr("%1 ÷ original's, by edit") : tr("change in %1, by edit")).arg(toQString(metricTitle(metric))));
    m_plot->yAxis->setScaleType(isRatio ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    m_plot->yAxis->setTicker(QSharedPointer<QCPAxisTicker>(isRatio ? new QCPAxisTickerLog : new QCPAxisTicker));
    m_plot->yAxis->ticker()->setTickCount(4);
}

void HistoryPlot::setPoints(Metric metric, std::vector<Point> points, int editCount, int currentEdit) {
    m_points = std::move(points);
    showMetric(metric);
    m_plot->clearPlottables();
    const bool isRatio = metric == Metric::Perplexity;
    const double leastSpan = 50 * std::pow(10.0, -metricDecimals(metric));
    auto range = isRatio ? QCPRange(0.99, 1.01) : QCPRange(-leastSpan, leastSpan);
    for (const auto& point : m_points) {
        const auto& estimate = point.estimate;
        const auto heightOf = [&](double change) {
            constexpr double largestRatio = 1e30;
            return isRatio ? std::clamp(1 + change / estimate.baseline, 1 / largestRatio, largestRatio) : change;
        };
        const auto interval = estimate.interval.value_or(Interval{estimate.change(), estimate.change()});
        const auto colour =
            point.edit == currentEdit ? palette().color(QPalette::Highlight) : colourOf(Tone::Muted, palette());
        auto* whisker = new QCPCurve(m_plot->xAxis, m_plot->yAxis);
        whisker->addData(point.edit, heightOf(interval.low));
        whisker->addData(point.edit, heightOf(interval.high));
        whisker->setPen({colour, 1.5});
        auto* dot = m_plot->addGraph();
        dot->addData(point.edit, heightOf(estimate.change()));
        dot->setScatterStyle(
            {QCPScatterStyle::ssCircle, colour, point.isFinal ? colour : palette().color(QPalette::Window), 7});
        for (const double change : {interval.low, interval.high, estimate.change()})
            range.expand(heightOf(change));
    }
    m_plot->xAxis->setRange(-0.4, std::max(editCount, 4) + 0.4);
    m_plot->yAxis->setRange(range);
    m_plot->yAxis->scaleRange(1.16);
    m_plot->replot(QCustomPlot::rpQueuedReplot);
}

} // namespace headscope
