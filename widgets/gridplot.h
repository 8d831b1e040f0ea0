#pragma once

#include <QWidget>

class QCPAxis;
class QCPColorScale;
class QCustomPlot;

namespace headscope {

/// A zoomable grid of unit cells with labelled rows and columns and a colour scale. Subclasses draw the cells.
/// Grid coordinates run right and down from the top left corner.
class GridPlot : public QWidget {
    Q_OBJECT

public:
    struct Tick {
        double position = 0;
        QString label;
    };

    /// `scaleEdge` is Qt::BottomEdge or Qt::RightEdge.
    explicit GridPlot(Qt::Edge scaleEdge, QWidget* parent = nullptr);

    /// The visible part of the grid.
    QRectF view() const { return m_view; }
    void setView(const QRectF& view);
    void zoom(double factor, const QPointF& fixedPoint);
    void resetZoom() { setView(m_extent); }

signals:
    void viewChanged(const QRectF& view);

protected:
    virtual void drawCells(QPainter& painter) = 0;

    /// Also resets the zoom.
    void setGrid(const QSizeF& size, std::vector<Tick> columns, std::vector<Tick> rows);
    void slantColumnLabels();
    void setScale(double low, double high, const QString& title);
    /// Hides the scale's numbers while there are no values.
    void clearScale();
    QRgb colourOfValue(double value) const;
    QRectF toPixels(const QRectF& cells) const;
    QPointF toGrid(const QPointF& pixel) const;
    QRect cellArea() const;
    /// Soon, and once for many calls.
    void redraw();

    void wheelEvent(QWheelEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    class CellLayer;

    void applyPalette();
    bool placeTicks(QCPAxis* axis, const std::vector<Tick>& ticks, double pixelsPerCell);

    QCustomPlot* m_plot;
    QCPColorScale* m_scale;
    std::vector<QRgb> m_colours;
    std::vector<Tick> m_columns;
    std::vector<Tick> m_rows;
    QRectF m_extent{0, 0, 1, 1};
    QRectF m_view{0, 0, 1, 1};
};

} // namespace headscope
