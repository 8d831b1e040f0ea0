#pragma once

#include "app/gui/pages/tryit/attentionscale.h"
#include "engine/analyses/attention/attentiongrid.h"
#include "widgets/plots/gridplot.h"

namespace headscope {

/// One head's attention as a matrix: a row per token that attends, a column per token attended to.
class AttentionView : public GridPlot {
    Q_OBJECT

public:
    explicit AttentionView(QWidget* parent = nullptr);

    void setAttention(AttentionGrid grid, AttentionScale scale);
    /// Fades the map while a newer one is on its way.
    void setStale(bool isStale);

    const AttentionGrid& grid() const { return m_grid; }
    const QStringList& queryLabels() const { return m_queries; }
    const QStringList& keyLabels() const { return m_keys; }
    QRectF cellRect(int query, int key) const { return toPixels(QRectF(key, query, 1, 1)); }

protected:
    void drawCells(QPainter& painter) override;
    QString toolTipAt(const QPoint& pixel) const override;
    void mouseDoubleClickEvent(QMouseEvent*) override { resetZoom(); }

private:
    QImage imageOf(const AttentionMap& map) const;

    AttentionGrid m_grid;
    QStringList m_queries;
    QStringList m_keys;
    bool m_isStale = false;
};

} // namespace headscope
