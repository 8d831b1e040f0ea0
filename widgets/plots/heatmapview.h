#pragma once

#include "engine/core/cut.h"
#include "engine/core/headscores.h"
#include "widgets/plots/gridplot.h"

namespace headscope {

/// One score for every head: rows are layers, columns heads. It reports what the user does and changes nothing itself.
class HeatmapView : public GridPlot {
    Q_OBJECT

public:
    /// Drawn as a ring and as a dot.
    enum class Significance { Raw, Corrected };

    explicit HeatmapView(QWidget* parent = nullptr);
    explicit HeatmapView(Qt::Edge scaleEdge, QWidget* parent = nullptr);

    void setHeadLayout(const HeadLayout& layout);
    /// A diverging scale is centred on zero. A `limit` above zero ends the scale there, and larger scores saturate.
    void setScores(const HeadScores& scores, const QString& scaleTitle, ColourMap colours = ColourMap::Sequential,
                   double limit = 0);
    void setSignificance(std::map<HeadId, Significance> marks);
    /// One or two letters each, in the corner of the cell.
    void setBadges(std::map<HeadId, QString> badges);
    void setSelection(std::set<HeadId> selection);
    /// Marked with a padlock.
    void setLocked(std::set<HeadId> heads);
    /// Of the open model. Once a feed-forward is narrower than its config says, here or by the mask, a bar beside each
    /// layer shows what is left.
    void setWidths(LayerWidths widths);
    void setHeadMask(const HeadMask& mask);
    void setCurrentHead(HeadId head);
    void setHoveredHead(std::optional<HeadId> head);
    /// For tooltips, which otherwise give the score.
    void setDescriber(std::function<QString(HeadId)> describe) { m_describe = std::move(describe); }

    /// It starts cropped to the layers that are in view and have scores.
    Figure figure() override;

    const HeadScores& scores() const { return m_scores; }
    const std::map<HeadId, Significance>& significance() const { return m_significance; }
    const std::map<HeadId, QString>& badges() const { return m_badges; }
    const std::set<HeadId>& selection() const { return m_selection; }
    const std::set<HeadId>& locked() const { return m_locked; }
    /// In the widget's pixels.
    QRect cellRect(HeadId head) const;
    /// The bar of a layer's whole width. Empty while none are shown.
    QRect widthRect(LayerId layer) const;
    /// Empty without a badge. It leaves the cell's centre free.
    QRect badgeRect(HeadId head) const;

signals:
    void headsToggled(const std::vector<headscope::HeadId>& heads);
    /// The whole new selection, after a click, a drag or Space with Shift or Ctrl, or after Escape.
    void selectionEdited(const std::set<headscope::HeadId>& selection);
    /// L for the current head, Shift+L for its layer.
    void locksToggled(const std::vector<headscope::HeadId>& heads);
    void badgeClicked(headscope::HeadId head);
    void headChosen(headscope::HeadId head);
    void headHovered(std::optional<headscope::HeadId> head);
    void menuRequested(headscope::HeadId head, const QPoint& globalPosition);

protected:
    void drawCells(QPainter& painter) override;
    CsvTable numbers() const override;
    QSize paperSize() const override;
    QString toolTipAt(const QPoint& pixel) const override;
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
        bool beganOnBadge = false;
    };

    void layOut();
    void showWidths(const Cut& cut);
    QRectF gridCell(HeadId head) const;
    std::optional<LayerId> layerAt(const QPointF& pixel) const;
    /// Removed heads included.
    std::optional<HeadId> cellAt(const QPointF& pixel) const;
    std::optional<HeadId> headAt(const QPointF& pixel) const;
    std::optional<LayerId> layerLabelAt(const QPointF& pixel) const;
    void drawCell(QPainter& painter, HeadId head) const;
    void drawSignificance(QPainter& painter, HeadId head, Significance significance) const;
    void drawBadge(QPainter& painter, HeadId head, const QString& letters) const;
    void drawPadlock(QPainter& painter, HeadId head) const;
    void drawWidth(QPainter& painter, LayerId layer, LayerWidth width) const;
    void drawRemovedCell(QPainter& painter, HeadId head) const;
    void toggleOrSelect(const std::vector<HeadId>& heads, Qt::KeyboardModifiers modifiers);
    HeadId neighbour(int rowStep, int columnStep) const;
    void outline(QPainter& painter, const QRect& rect, const QPen& pen) const;

    HeadLayout m_layout;
    std::map<LayerId, double> m_rowTops;
    LayerWidths m_openWidths;
    /// With the mask's cut. Empty while all are whole.
    LayerWidths m_shownWidths;
    HeadScores m_scores;
    std::function<QString(HeadId)> m_describe;
    QString m_scaleTitle;
    bool m_isSigned = false;
    std::map<HeadId, Significance> m_significance;
    std::map<HeadId, QString> m_badges;
    std::set<HeadId> m_selection;
    std::set<HeadId> m_locked;
    HeadMask m_mask;
    HeadId m_current;
    std::optional<HeadId> m_hovered;
    std::optional<Drag> m_drag;
};

} // namespace headscope
