#pragma once

#include "engine/core/evaluation.h"
#include "widgets/plots/chartplot.h"

#include <QStringList>

class QRubberBand;

namespace headscope {

/// Heads as points, in series that differ by shape and colour. It reports what the user does and changes nothing.
class PointPlot : public ChartPlot {
    Q_OBJECT

public:
    struct Point {
        HeadId head;
        double x = 0;
        double y = 0;
        /// Into Content::series.
        int series = 0;
        /// Of y.
        std::optional<Interval> interval;
        /// Others are hollow.
        bool isFinal = true;
        QString toolTip;
    };

    struct Axis {
        QString title;
        bool isLogarithmic = false;
        /// For the positions 0, 1, 2 and so on, in place of numbers.
        QStringList categories;
    };

    struct Content {
        std::vector<Point> points;
        QStringList series;
        Axis x;
        Axis y;
        /// Writes their names beside so many of the heads that lie furthest from zero in y.
        int namedPoints = 0;
    };

    explicit PointPlot(QWidget* parent = nullptr);

    /// Leaves out points that are not finite, or not above zero on a logarithmic axis.
    void setContent(Content content);
    const Content& content() const { return m_content; }
    void setMarks(HeadId current, std::set<HeadId> selection);
    const std::set<HeadId>& selection() const { return m_selection; }
    /// In the widget's pixels.
    QPoint positionOf(const Point& point) const { return pixelAt(point.x, point.y); }

signals:
    void headChosen(headscope::HeadId head);
    /// A click or a drag selects anew; with Shift or Ctrl it adds.
    void selectionEdited(const std::set<headscope::HeadId>& selection);

protected:
    QString toolTipAt(const QPoint& pixel) const override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    void fill() override;
    void addSeries(int series);
    void addNames();
    void addMarks();
    const Point* pointAt(const QPoint& position) const;

    Content m_content;
    HeadId m_current;
    std::set<HeadId> m_selection;
    QRubberBand* m_band;
    QPoint m_pressed;
};

} // namespace headscope
