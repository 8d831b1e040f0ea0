#pragma once

#include "widgets/figures/figure.h"

#include <QWidget>

namespace headscope {

/// A plot with two plain axes, which follows the theme and can be saved. Subclasses fill it.
class ChartPlot : public QWidget {
    Q_OBJECT

public:
    /// The drawing alone. The caller adds the name and the lines of text.
    Figure figure();

protected:
    explicit ChartPlot(QWidget* parent);

    /// Adds everything to an empty plot(), in the colours of palette().
    virtual void fill() = 0;
    void refill();
    QCustomPlot* plot() const { return m_plot; }
    /// Okabe and Ito's colours, which the colour-blind can tell apart.
    QColor seriesColour(int series) const;
    QPoint pixelAt(double x, double y) const;
    /// From 0 to 1 along each axis, for when the plot's size in pixels is not settled yet.
    QPointF shareAt(double x, double y) const;
    /// Plain text; empty where there is nothing to explain.
    virtual QString toolTipAt(const QPoint&) const { return {}; }
    bool event(QEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    QCustomPlot* m_plot;
};

} // namespace headscope
