#pragma once

#include "engine/core/inspection.h"
#include "widgets/gridplot.h"

#include <QImage>

namespace headscope {

/// One head's attention weights: a row per token that attends, a column per token attended to.
class AttentionView : public GridPlot {
    Q_OBJECT

public:
    explicit AttentionView(QWidget* parent = nullptr);

    void showHead(const Inspection& inspection, HeadId head);
    void clear();
    /// Fades the map while a newer one is on its way.
    void setStale(bool isStale);

    const QStringList& keyLabels() const { return m_keys; }

protected:
    void drawCells(QPainter& painter) override;
    bool event(QEvent* event) override;

private:
    void setLabels(const QStringList& queries, const QStringList& keys);

    AttentionMap m_map;
    QStringList m_queries;
    QStringList m_keys;
    QImage m_image;
    bool m_isStale = false;
};

} // namespace headscope
