#include "widgets/plots/rankplot.h"

#include <qcustomplot.h>

namespace headscope {

void RankPlot::setBars(Bars bars, const QString& axisTitle) {
    m_bars = std::move(bars);
    m_axisTitle = axisTitle;
    refill();
}

void RankPlot::fill() {
    auto* bars = new QCPBars(plot()->yAxis, plot()->xAxis);
    bars->setPen(Qt::NoPen);
    bars->setBrush(paperSchemeOf(this) == PaperScheme::Greys ? QColor(Qt::darkGray) : seriesColour(0));
    auto names = QSharedPointer<QCPAxisTickerText>::create();
    QCPRange values(0, 0);
    for (double row = 0; const auto& [name, value] : m_bars) {
        names->addTick(row, name);
        bars->addData(row++, value);
        values.expand(1.05 * value);
    }
    plot()->yAxis->setTicker(names);
    plot()->yAxis->grid()->setPen(Qt::NoPen);
    plot()->yAxis->grid()->setZeroLinePen(Qt::NoPen);
    plot()->yAxis->setRangeReversed(true);
    plot()->yAxis->setRange(-0.6, static_cast<double>(m_bars.size()) - 0.4);
    plot()->xAxis->setRange(values);
    plot()->xAxis->setLabel(m_axisTitle);
}

} // namespace headscope
