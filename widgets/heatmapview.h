#pragma once

#include "engine/core/headscores.h"
#include "widgets/gridplot.h"

namespace headscope {

/// One score for every head: rows are layers, columns heads. It reports what the user does and changes nothing itself.
class HeatmapView : public GridPlot {
    Q_OBJECT

public:
    explicit HeatmapView(QWidget* parent = nullptr);

    void setHeadLayout(const HeadLayout& layout);
    void setScores(const HeadScores& scores, const QString& scaleTitle);
    void setHeadMask(const HeadMask& mask);
    void setCurrentHead(HeadId head);
    void setHoveredHead(std::optional<HeadId> head);

    const HeadScores& scores() const { return m_scores; }
    /// In the widget's pixels.
    QRect cellRect(HeadId head) const;

signals:
    void headsToggled(const std::vector<headscope::HeadId>& heads);
    void headChosen(headscope::HeadId head);
    void headHovered(std::optional<headscope::HeadId> head);
    void toolTipRequested(headscope::HeadId head, const QPoint& globalPosition);
    void menuRequested(headscope::HeadId head, const QPoint& globalPosition);

protected:
    void drawCells(QPainter& painter) override;
    bool event(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void leaveEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    struct Drag {
        HeadId from;
        HeadId to;
    };

    QRectF gridCell(HeadId head) const;
    std::optional<LayerId> layerAt(const QPointF& pixel) const;
    /// Removed heads included.
    std::optional<HeadId> cellAt(const QPointF& pixel) const;
    std::optional<HeadId> headAt(const QPointF& pixel) const;
    std::optional<LayerId> layerLabelAt(const QPointF& pixel) const;
    void drawCell(QPainter& painter, HeadId head) const;
    void drawRemovedCell(QPainter& painter, HeadId head) const;
    HeadId neighbour(int rowStep, int columnStep) const;
    void outline(QPainter& painter, const QRect& rect, const QPen& pen) const;

    HeadLayout m_layout;
    std::map<LayerId, double> m_rowTops;
    HeadScores m_scores;
    HeadMask m_mask;
    HeadId m_current;
    std::optional<HeadId> m_hovered;
    std::optional<Drag> m_drag;
};

} // namespace headscope
