#include "widgets/plots/changeaxis.h"

#include "widgets/look.h"
#include "widgets/plots/plotstyle.h"

#include <qcustomplot.h>

namespace headscope {
namespace {

/// Has fewer ticks where the plot is so low that their labels would overlap.
class FittingTicker : public QCPAxisTicker {
public:
    explicit FittingTicker(const QCPAxis& axis) : m_axis(axis) {}

private:
    double getTickStep(const QCPRange& range) override {
        const int lines = m_axis.parentPlot()->viewport().height() / QFontMetrics(m_axis.tickLabelFont()).height();
        setTickCount(m_axis.orientation() == Qt::Vertical && lines < 9 ? 2 : 4);
        return QCPAxisTicker::getTickStep(range);
    }

    const QCPAxis& m_axis;
};

} // namespace

ChangeAxis::ChangeAxis(QCPAxis* axis, QCPAxis* across, Metric metric, const QPalette& palette)
    : m_axis(axis), m_across(across), m_metric(metric), m_background(palette.color(QPalette::Window)) {
    const auto muted = colourOf(Tone::Muted, palette);
    axis->parentPlot()->clearPlottables();
    axis->parentPlot()->setAutoAddPlottableToLegend(false);
    axis->parentPlot()->setBackground(m_background);
    styleAxis(across, palette);
    styleAxis(axis, palette);
    axis->grid()->setVisible(true);
    axis->grid()->setPen(blend(muted, m_background, 0.85F));
    axis->grid()->setZeroLinePen(blend(muted, m_background, 0.3F));
    axis->setScaleType(isRatio() ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    const double leastSpan = 50 * std::pow(10.0, -metricDecimals(metric));
    m_range = isRatio() ? Interval{0.99, 1.01} : Interval{-leastSpan, leastSpan};
    showRange();
}

QString ChangeAxis::title() const {
    return (isRatio() ? QObject::tr("%1 ÷ original's") : QObject::tr("change in %1"))
        .arg(toQString(metricTitle(m_metric)));
}

ChangeAxis::Series ChangeAxis::seriesOf(const QColor& colour, bool isFinal) {
    const auto [found, isNew] = m_series.try_emplace({colour.rgba(), isFinal});
    auto& series = found->second;
    if (isNew) {
        series = {new QCPCurve(m_across, m_axis), m_axis->parentPlot()->addGraph(m_across, m_axis)};
        series.whiskers->setPen({colour, 1.5});
        series.dots->setLineStyle(QCPGraph::lsNone);
        series.dots->setAdaptiveSampling(false);
        series.dots->setScatterStyle({QCPScatterStyle::ssCircle, colour, isFinal ? colour : m_background, 7});
    }
    return series;
}

void ChangeAxis::mark(double position, const Estimate& estimate, const QColor& colour, bool isFinal) {
    const auto place = [&](double change) {
        constexpr double largestRatio = 1e30;
        return isRatio() ? std::clamp(1 + change / estimate.baseline, 1 / largestRatio, largestRatio) : change;
    };
    const auto interval = estimate.interval.value_or(Interval{estimate.change(), estimate.change()});
    const auto [whiskers, dots] = seriesOf(colour, isFinal);
    // A NaN lifts the pen.
    for (const double end : {place(interval.low), place(interval.high), qQNaN()})
        whiskers->addData(position, end);
    dots->addData(position, place(estimate.change()));
    for (const double change : {interval.low, interval.high, estimate.change()})
        if (const double value = place(change); std::isfinite(value))
            m_range = {std::min(m_range.low, value), std::max(m_range.high, value)};
    showRange();
}

void ChangeAxis::showRange() {
    // Within a few decades, ticks at powers of ten would be too few to read.
    const bool spansDecades = isRatio() && m_range.high > 30 * m_range.low;
    if (spansDecades)
        m_axis->setTicker(QSharedPointer<QCPAxisTickerLog>::create());
    else
        m_axis->setTicker(QSharedPointer<FittingTicker>::create(*m_axis));
    m_axis->ticker()->setTickCount(4);
    m_axis->setRange(m_range.low, m_range.high);
    m_axis->scaleRange(1.16);
}

} // namespace headscope
