#pragma once

#include "widgets/figures/figure.h"

#include <QWidget>

class QCPAxis;
class QCPColorScale;
class QCustomPlot;

namespace headscope {

/// The diverging ones are white at zero and blue on their other side.
enum class ColourMap { Sequential, RedBelowZero, RedAboveZero };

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

    /// The visible part, with numbers(). The caller adds the name and the lines of text.
    virtual Figure figure();

signals:
    void viewChanged(const QRectF& view);

protected:
    /// Leaves out hover and focus marks where isOnPaper(this).
    virtual void drawCells(QPainter& painter) = 0;
    virtual CsvTable numbers() const { return {}; }
    /// Of the saved drawing, labels and scale included.
    virtual QSize paperSize() const;

    /// For paper: shows these whole cells, without a signal. Returns what undoes that.
    std::function<void()> cropTo(const QRectF& cells);

    /// Also resets the zoom.
    void setGrid(const QSizeF& size, std::vector<Tick> columns, std::vector<Tick> rows);
    void slantColumnLabels();
    /// Shown in saved figures only.
    void setAxisTitles(const QString& columns, const QString& rows);
    /// With the left button. The middle one always pans.
    void setPansByDrag(bool pans) { m_pansByDrag = pans; }
    /// Changes what colourOfValue() gives.
    void setColourMap(ColourMap map);
    void setScale(double low, double high, const QString& title);
    /// Hides the scale's numbers while there are no values.
    void clearScale();
    QRgb colourOfValue(double value) const;
    /// For paper: an image with a pixel per cell. The cells stay sharp, and are vectors unless there are very many.
    void drawCellImage(QPainter& painter, const QImage& image) const;
    QRectF toPixels(const QRectF& cells) const;
    QPointF toGrid(const QPointF& pixel) const;
    QRect cellArea() const;
    /// The cells alone: soon, and once for many calls.
    void redraw();

    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;
    /// Plain text; empty where there is nothing to explain.
    virtual QString toolTipAt(const QPoint&) const { return {}; }
    bool event(QEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    class CellLayer;

    void applyPalette();
    void showScale(double low, double high, const QString& title, const QColor& numbers);
    void coverOverflow(QPainter& painter) const;
    bool placeTicks(QCPAxis* axis, const std::vector<Tick>& ticks, double pixelsPerCell);
    bool fitScale();

    QCustomPlot* m_plot;
    QCPColorScale* m_scale;
    CellLayer* m_cells;
    std::pair<ColourMap, PaperScheme> m_colourMap{ColourMap::Sequential, PaperScheme::Colour};
    bool m_isCropped = false;
    Qt::Orientations m_thinnedOnPaper;
    std::vector<QRgb> m_colours;
    QString m_columnsTitle;
    QString m_rowsTitle;
    bool m_pansByDrag = false;
    /// The point of the grid that a drag holds.
    std::optional<QPointF> m_grip;
    std::vector<Tick> m_columns;
    std::vector<Tick> m_rows;
    QRectF m_extent{0, 0, 1, 1};
    QRectF m_view{0, 0, 1, 1};
};

} // namespace headscope
