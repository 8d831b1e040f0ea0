#pragma once

#include "engine/core/evaluation.h"

#include <QWidget>

class QCustomPlot;

namespace headscope {

/// The main metric's change after each edit of the mask, with its interval. Unfinished estimates are hollow.
class HistoryPlot : public QWidget {
    Q_OBJECT

public:
    struct Point {
        int edit = 0;
        Estimate estimate;
        bool isFinal = false;
    };

    explicit HistoryPlot(QWidget* parent = nullptr);
    void setPoints(const std::vector<Point>& points, int editCount, int currentEdit);

private:
    QCustomPlot* m_plot;
};

} // namespace headscope
