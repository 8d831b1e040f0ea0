#pragma once

#include "engine/core/evaluation.h"
#include "widgets/figures/figure.h"

#include <QWidget>

namespace headscope {

/// One metric's change after each edit of the mask, with its interval. Unfinished estimates are hollow.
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
    /// The caller adds the name, the lines of text and the numbers.
    Figure figure();

protected:
    void changeEvent(QEvent* event) override;

private:
    void draw();

    QCustomPlot* m_plot;
    Metric m_metric = Metric::Accuracy;
    std::vector<Point> m_points;
    int m_currentEdit = 0;
};

} // namespace headscope
