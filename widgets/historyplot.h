#pragma once

#include "engine/core/evaluation.h"

#include <QWidget>

class QCustomPlot;

namespace headscope {

/// One metric's change after each edit of the mask, with its interval. Unfinished estimates are hollow.
/// Perplexity spans orders of magnitude, so it is drawn as a ratio on a logarithmic axis.
class HistoryPlot : public QWidget {
    Q_OBJECT

public:
    struct Point {
        int edit = 0;
        Estimate estimate;
        bool isFinal = false;
    };

    explicit HistoryPlot(QWidget* parent = nullptr);
    void setPoints(Metric metric, std::vector<Point> points, int editCount, int currentEdit);
    const std::vector<Point>& points() const { return m_points; }

private:
    void showMetric(Metric metric);

    QCustomPlot* m_plot;
    std::vector<Point> m_points;
};

} // namespace headscope
