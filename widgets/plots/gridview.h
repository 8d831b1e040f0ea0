#pragma once

#include "engine/core/circuits/pictures.h"
#include "widgets/plots/gridplot.h"

namespace headscope {

/// Draws a Grid, with each cell's text where it fits.
class GridView : public GridPlot {
    Q_OBJECT

public:
    explicit GridView(QWidget* parent = nullptr);

    void setCells(Grid grid);
    const Grid& cells() const { return m_grid; }
    /// In the widget's pixels.
    QRect cellRect(int row, int column) const { return toPixels(QRectF(column, row, 1, 1)).toRect(); }

signals:
    /// A cell with a mask was clicked.
    void maskPicked(const std::string& mask);

protected:
    void drawCells(QPainter& painter) override;
    QSize paperSize() const override;
    QString toolTipAt(const QPoint& pixel) const override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void wheelEvent(QWheelEvent* event) override;

private:
    bool hasTexts() const {
        return !m_grid.rows.empty() && !m_grid.columns.empty() && !m_grid.rows[0].cells[0].text.empty();
    }
    std::optional<QPoint> cellAt(const QPointF& pixel) const;

    Grid m_grid;
};

} // namespace headscope
