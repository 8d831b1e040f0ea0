#pragma once

#include "widgets/figure.h"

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
    void changeEvent(QEvent* event) override;

private:
    QCustomPlot* m_plot;
};

} // namespace headscope
