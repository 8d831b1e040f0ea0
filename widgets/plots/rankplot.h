#pragma once

#include "widgets/plots/chartplot.h"

namespace headscope {

/// Named values as bars, from the top down.
class RankPlot : public ChartPlot {
    Q_OBJECT

public:
    using Bars = std::vector<std::pair<QString, double>>;

    explicit RankPlot(QWidget* parent) : ChartPlot(parent) {}

    void setBars(Bars bars, const QString& axisTitle);

private:
    void fill() override;

    Bars m_bars;
    QString m_axisTitle;
};

} // namespace headscope
