#pragma once

#include "engine/core/evaluation.h"

#include <QColor>
#include <map>

class QCPAxis;
class QCPCurve;
class QCPGraph;
class QPalette;

namespace headscope {

/// An axis for changes in a metric, and the dots with whiskers that stand on it.
/// Perplexity spans orders of magnitude, so it is drawn as a ratio on a logarithmic axis.
class ChangeAxis {
public:
    /// Clears the plot and styles both of its axes. Marks are placed along `across`.
    ChangeAxis(QCPAxis* axis, QCPAxis* across, Metric metric, const QPalette& palette);

    /// As in "change in BLEU".
    QString title() const;
    /// Hollow unless it is final. The axis grows to hold it.
    void mark(double position, const Estimate& estimate, const QColor& colour, bool isFinal);

private:
    /// Marks that look alike share their plottables, of which QCustomPlot handles hundreds badly.
    struct Series {
        QCPCurve* whiskers;
        QCPGraph* dots;
    };

    Series seriesOf(const QColor& colour, bool isFinal);
    bool isRatio() const { return m_metric == Metric::Perplexity; }
    void showRange();

    QCPAxis* m_axis;
    QCPAxis* m_across;
    Metric m_metric;
    QColor m_background;
    Interval m_range;
    std::map<std::pair<QRgb, bool>, Series> m_series;
};

} // namespace headscope
