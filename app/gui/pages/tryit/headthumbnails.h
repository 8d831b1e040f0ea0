#pragma once

#include "engine/analyses/attention/attentiongrid.h"
#include "widgets/plots/gridplot.h"

#include <QImage>

namespace headscope {

/// Every head's attention in small: a row per layer, a column per head. A thumbnail is made when it first comes into
/// view, and only a few milliseconds' worth in one repaint.
class HeadThumbnails : public GridPlot {
    Q_OBJECT

public:
    /// An empty grid leaves its cell blank.
    using Source = std::function<AttentionGrid(HeadId)>;

    explicit HeadThumbnails(QWidget* parent = nullptr);

    void setHeadLayout(const HeadLayout& layout);
    /// `model` is as in the CSV. Differences share one scale; weights are scaled head by head.
    void setSource(Source source, std::string model, bool areDifferences);
    void setHeadMask(const HeadMask& mask);
    /// Also scrolls to it.
    void setCurrentHead(HeadId head);
    void setStale(bool isStale);

    QSize gridSize() const { return {m_layout.widestLayer(), static_cast<int>(m_layers.size())}; }
    QRectF cellRect(HeadId head) const;
    /// Whether the last repaint had every visible thumbnail.
    bool isComplete() const { return m_isComplete; }
    int preparedCount() const { return static_cast<int>(m_images.size()); }

signals:
    void headChosen(headscope::HeadId head);

protected:
    void drawCells(QPainter& painter) override;
    CsvTable numbers() const override;
    QSize paperSize() const override;
    QString toolTipAt(const QPoint& pixel) const override;
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    QRectF gridCell(HeadId head) const;
    std::optional<HeadId> headAt(const QPointF& pixel) const;
    /// Shows as many heads as stay large enough to read.
    void fitView();
    void revealCurrentHead();
    int paperResolution() const;
    QImage thumbnailOf(HeadId head, int resolution) const;
    void drawMarks(QPainter& painter, HeadId head) const;

    HeadLayout m_layout;
    std::vector<LayerId> m_layers;
    HeadMask m_mask;
    HeadId m_current;
    Source m_source;
    std::string m_model;
    bool m_areDifferences = false;
    std::map<HeadId, QImage> m_images;
    int m_resolution = 0;
    /// While all heads are laid out on paper.
    std::optional<QRectF> m_screenView;
    bool m_isComplete = true;
    bool m_isStale = false;
};

} // namespace headscope
