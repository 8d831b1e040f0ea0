#include "widgets/plots/histogramplot.h"

#include "widgets/look.h"

#include <qcustomplot.h>

namespace headscope {
namespace {

/// The least of 1, 2 or 5 times a power of ten that is no less than `width`.
double roundWidth(double width) {
    const double unit = std::pow(10.0, std::floor(std::log10(width)));
    for (const double multiple : {1.0, 2.0, 5.0})
        if (multiple * unit >= width)
            return multiple * unit;
    return 10 * unit;
}

} // namespace

HistogramPlot::HistogramPlot(QWidget* parent) : ChartPlot(parent) {
    setAccessibleName(tr("Histogram of the changes"));
    auto wholeNumbers = QSharedPointer<QCPAxisTickerFixed>::create();
    wholeNumbers->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    wholeNumbers->setTickCount(4);
    plot()->yAxis->setTicker(wholeNumbers);
    plot()->yAxis->setLabel(tr("heads"));
    refill();
}

void HistogramPlot::setChanges(const HeadScores& changes, const std::set<HeadId>& significant,
                               const QString& axisTitle) {
    auto values = changes.values();
    std::erase_if(values, [](const auto& entry) { return !std::isfinite(entry.second); });
    double low = 0, high = 0;
    for (const auto& [head, value] : values) {
        low = std::min(low, value);
        high = std::max(high, value);
    }
    const double mostBins = std::clamp(3 * std::sqrt(static_cast<double>(values.size())), 12.0, 50.0);
    const double leastWidth = high / mostBins - low / mostBins;
    m_width = std::isnormal(leastWidth) ? roundWidth(leastWidth) : 1;
    const auto first = std::lround(low / m_width);
    m_bins.assign(values.empty() ? 0 : std::lround(high / m_width) - first + 1, {});
    for (std::ptrdiff_t bin = 0; bin < std::ssize(m_bins); ++bin)
        m_bins[bin].centre = static_cast<double>(first + bin) * m_width;
    for (const auto& [head, value] : values) {
        auto& bin = m_bins[std::lround(value / m_width) - first];
        ++bin.heads;
        bin.significant += significant.contains(head) ? 1 : 0;
    }
    m_axisTitle = axisTitle;
    refill();
}

CsvTable HistogramPlot::numbers() const {
    CsvTable table{{"from", "to", "heads", "significant_after_correction"}};
    table.reserve(m_bins.size() + 1);
    for (const auto& bin : m_bins)
        table.push_back({bin.centre - m_width / 2, bin.centre + m_width / 2, bin.heads, bin.significant});
    return table;
}

void HistogramPlot::fill() {
    const auto background = palette().color(QPalette::Window);
    const auto addBars = [&](const QString& name, const QColor& colour, int Bin::*count) {
        auto* bars = new QCPBars(plot()->xAxis, plot()->yAxis);
        bars->setName(name);
        bars->setWidth(m_width * 0.94);
        bars->setPen(Qt::NoPen);
        bars->setBrush(colour);
        for (const auto& bin : m_bins)
            if (bin.*count > 0)
                bars->addData(bin.centre, bin.*count);
        return bars;
    };
    addBars({}, blend(colourOf(Tone::Plain, palette()), background, 0.62F), &Bin::heads);
    if (auto* bars = addBars(tr("significant\n(corrected)"), seriesColour(0), &Bin::significant); bars->dataCount() > 0)
        bars->addToLegend();

    plot()->xAxis->setLabel(m_axisTitle);
    plot()->xAxis->grid()->setPen(Qt::NoPen);
    for (auto* axis : {plot()->xAxis, plot()->yAxis})
        axis->setTickLabels(!m_bins.empty());
    if (m_bins.empty())
        return;
    plot()->xAxis->setRange(m_bins.front().centre - 1.5 * m_width, m_bins.back().centre + 1.5 * m_width);
    plot()->yAxis->setRange(0, std::ranges::max(m_bins, {}, &Bin::heads).heads * 1.05);
}

} // namespace headscope
