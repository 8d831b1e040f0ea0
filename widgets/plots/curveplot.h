#pragma once

#include "engine/core/evaluation.h"
#include "widgets/plots/chartplot.h"

namespace headscope {

/// Curves whose points can be picked, by mouse or keys. It reports what the user does and changes nothing.
class CurvePlot : public ChartPlot {
    Q_OBJECT

public:
    struct Point {
        /// The caller's own, as is a curve's.
        int id = 0;
        double x = 0;
        double y = 0;
        std::optional<Interval> xRange;
        std::optional<Interval> yRange;
        /// Written beside it where there is room.
        QString label;
        QString toolTip;
        /// Where the keys start from; ringed.
        bool isCurrent = false;
        /// Boxed.
        bool isApplied = false;
    };

    struct Curve {
        int id = 0;
        /// Without one it is not in the legend.
        QString name;
        /// None: grey, as for a control.
        std::optional<int> colour;
        /// None: a line alone.
        std::optional<int> shape = 0;
        /// Others are dashed and hollow.
        bool isFinal = true;
        std::vector<Point> points;
        /// From 0 to 1, in place of the colour, for curves that follow one another.
        std::optional<double> shade;
    };

    struct Content {
        std::vector<Curve> curves;
        QString xTitle;
        QString yTitle;
        bool isLogarithmic = false;
        /// Every x must then be above zero.
        bool isXLogarithmic = false;
        /// Ticks on the x axis are then whole numbers.
        bool xIsCount = false;
        /// The y axis then starts at zero too.
        bool yIsCount = false;
        /// The x axis reaches at least so far, so that it stands still while points arrive.
        std::optional<double> xEnd;
        /// A level to read the curves against.
        std::optional<double> reference;
        /// The worst level that a budget allows. The reference's side of it is shaded.
        std::optional<double> budget;
        /// The x that is aimed at.
        std::optional<double> goal;
        /// On paper there always is one.
        bool hasLegend = true;
        /// Shown while there is no point.
        QString placeholder;
    };

    explicit CurvePlot(QWidget* parent = nullptr);

    /// Leaves out points that the axes cannot hold.
    void setContent(Content content);
    const Content& content() const { return m_content; }
    bool hasPoints() const { return !places().empty(); }
    /// In the widget's pixels.
    QPoint positionOf(const Point& point) const { return pixelAt(point.x, point.y); }

signals:
    /// Left and Right move along a curve, Up and Down to another.
    void pointVisited(int curve, int point);
    /// By a click, Space or Enter.
    void pointPicked(int curve, int point);

protected:
    QString toolTipAt(const QPoint& pixel) const override;
    /// Labels are placed by the room that there is.
    void resizeEvent(QResizeEvent*) override { refill(); }
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Place {
        const Curve* curve = nullptr;
        const Point* point = nullptr;
    };

    void fill() override;
    void arrangeAxes();
    void addCurve(const Curve& curve);
    void addBudget();
    void addGoal();
    void addLabels();
    void addMarks();
    std::vector<Place> places() const;
    Place placeAt(const QPoint& position) const;
    void visitNextCurve(Place from, int step);

    Content m_content;
};

} // namespace headscope
