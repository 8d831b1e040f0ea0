#pragma once

#include "engine/core/headscores.h"
#include "widgets/plots/chartplot.h"

namespace headscope {

/// How many heads have which change. One bin is centred on zero, where most heads are.
class HistogramPlot : public ChartPlot {
    Q_OBJECT

public:
    struct Bin {
        double centre = 0;
        int heads = 0;
        /// Of those.
        int significant = 0;
    };

    explicit HistogramPlot(QWidget* parent = nullptr);

    /// Changes that are not finite are left out.
    void setChanges(const HeadScores& changes, const std::set<HeadId>& significant, const QString& axisTitle);
    const std::vector<Bin>& bins() const { return m_bins; }
    CsvTable numbers() const;

private:
    void fill() override;

    std::vector<Bin> m_bins;
    double m_width = 1;
    QString m_axisTitle;
};

} // namespace headscope
