#include "widgets/plots/pointplot.h"

#include "widgets/look.h"
#include "widgets/plots/plotstyle.h"

#include <QRubberBand>
#include <qcustomplot.h>

namespace headscope {
namespace {

constexpr int hoverPixels = 9;
constexpr int mostLevelCategories = 8;
constexpr std::array groupShapes{QCPScatterStyle::ssCircle, QCPScatterStyle::ssSquare, QCPScatterStyle::ssTriangle};

bool fits(double value, const PointPlot::Axis& axis) {
    return std::isfinite(value) && (!axis.isLogarithmic || value > 0);
}

/// Over few decades, powers of ten alone could leave an axis with a single number.
class LogTicker : public QCPAxisTickerLog {
    QVector<double> createTickVector(double step, const QCPRange& range) override {
        auto ticks = QCPAxisTickerLog::createTickVector(step, range);
        // Within about one decade, its ticks are evenly spaced and enough.
        const auto isPower = [](double tick) { return std::abs(std::remainder(std::log10(tick), 1)) < 1e-9; };
        if (range.upper > 1000 * range.lower || !std::ranges::all_of(ticks, isPower))
            return ticks;
        for (auto index = ticks.size(); index > 0; --index)
            ticks.insert(index, 3 * ticks[index - 1]);
        return ticks;
    }
};

QSharedPointer<QCPAxisTicker> tickerFor(const PointPlot::Axis& axis) {
    if (axis.categories.empty())
        return QSharedPointer<QCPAxisTicker>(axis.isLogarithmic ? new LogTicker : new QCPAxisTicker);
    auto ticker = QSharedPointer<QCPAxisTickerText>::create();
    for (int position = 0; position < axis.categories.size(); ++position)
        ticker->addTick(position, axis.categories[position]);
    return ticker;
}

void arrange(QCPAxis* target, const PointPlot::Axis& axis, const std::vector<double>& values) {
    target->setLabel(axis.title);
    target->setScaleType(axis.isLogarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    target->setTicker(tickerFor(axis));
    target->setTickLabels(!values.empty());
    target->setTickLabelRotation(axis.categories.size() > mostLevelCategories ? -50 : 0);
    if (!axis.categories.empty()) {
        target->grid()->setZeroLinePen(Qt::NoPen);
        target->setRange(-0.6, static_cast<double>(axis.categories.size()) - 0.4);
    } else if (!values.empty()) {
        const auto [low, high] = std::ranges::minmax(values);
        const double spread = low == 0 ? 1 : std::abs(low) / 2;
        target->setRange(low < high ? QCPRange(low, high) : QCPRange(low - spread, high + spread));
        const auto range = target->range();
        target->scaleRange(1.14, axis.isLogarithmic ? std::sqrt(range.lower * range.upper) : range.center());
    }
}

} // namespace

PointPlot::PointPlot(QWidget* parent) : ChartPlot(parent), m_band(new QRubberBand(QRubberBand::Rectangle, this)) {
    setMouseTracking(true);
    refill();
}

void PointPlot::setContent(Content content) {
    m_content = std::move(content);
    std::erase_if(m_content.points,
                  [this](const Point& point) { return !fits(point.x, m_content.x) || !fits(point.y, m_content.y); });
    for (auto& point : m_content.points)
        if (point.interval && !(fits(point.interval->low, m_content.y) && fits(point.interval->high, m_content.y)))
            point.interval.reset();
    refill();
}

void PointPlot::setMarks(HeadId current, std::set<HeadId> selection) {
    m_current = current;
    m_selection = std::move(selection);
    refill();
}

void PointPlot::fill() {
    std::vector<double> xs, ys;
    xs.reserve(m_content.points.size());
    ys.reserve(3 * m_content.points.size());
    for (const auto& point : m_content.points) {
        xs.push_back(point.x);
        ys.push_back(point.y);
        // An interval is of a change, which is read against zero.
        if (point.interval)
            ys.insert(ys.end(), {point.interval->low, point.interval->high, m_content.y.isLogarithmic ? point.y : 0});
    }
    arrange(plot()->xAxis, m_content.x, xs);
    arrange(plot()->yAxis, m_content.y, ys);
    for (int series = 0; series < m_content.series.size(); ++series)
        addSeries(series);
    addNames();
    if (!isOnPaper(this))
        addMarks();
}

void PointPlot::addSeries(int series) {
    const auto colour = seriesColour(series);
    auto translucent = colour;
    translucent.setAlpha(170);
    const auto addGraph = [&](const QColor& filling) {
        auto* graph = plot()->addGraph();
        graph->setLineStyle(QCPGraph::lsNone);
        graph->setAdaptiveSampling(false);
        graph->setScatterStyle({groupShapes.at(series % groupShapes.size()), colour, filling, 7});
        return graph;
    };
    auto* solid = addGraph(translucent);
    auto* hollow = addGraph(Qt::transparent);
    for (const auto& point : m_content.points) {
        if (point.series != series)
            continue;
        (point.isFinal ? solid : hollow)->addData(point.x, point.y);
        if (point.interval) {
            auto* whisker = new QCPItemLine(plot());
            whisker->setPen({colour, 1.2});
            whisker->start->setCoords(point.x, point.interval->low);
            whisker->end->setCoords(point.x, point.interval->high);
        }
    }
    solid->setName(m_content.series[series]);
    const auto isOther = [series](const Point& point) { return point.series != series; };
    if (solid->dataCount() + hollow->dataCount() > 0 && std::ranges::any_of(m_content.points, isOther))
        solid->addToLegend();
}

void PointPlot::addNames() {
    auto points = m_content.points;
    std::ranges::stable_sort(points, std::greater(), [](const Point& point) { return std::abs(point.y); });
    points.resize(std::min<std::size_t>(points.size(), m_content.namedPoints));
    QList<QRectF> taken;
    for (const auto& point : points) {
        const auto place = shareAt(point.x, point.y);
        const bool goesLeft = place.x() > 0.5;
        const QRectF room(place - QPointF(goesLeft ? 0.16 : 0, 0), QSizeF(0.16, 0.08));
        if (std::ranges::any_of(taken, [&room](const QRectF& other) { return other.intersects(room); }))
            continue;
        taken << room;
        auto* name = new QCPItemText(plot());
        name->setText(toQString(point.head.name()));
        name->setFont(plot()->xAxis->labelFont());
        name->setColor(plot()->xAxis->labelColor());
        name->setPadding({7, 0, 7, 0});
        name->setPositionAlignment(Qt::AlignVCenter | (goesLeft ? Qt::AlignRight : Qt::AlignLeft));
        name->position->setCoords(point.x, point.y);
    }
}

void PointPlot::addMarks() {
    const auto addRings = [this](const QColor& colour, double size, const std::set<HeadId>& heads) {
        auto* graph = plot()->addGraph();
        graph->setLineStyle(QCPGraph::lsNone);
        graph->setAdaptiveSampling(false);
        graph->setScatterStyle({QCPScatterStyle::ssCircle, QPen(colour, 2), QBrush(), size});
        for (const auto& point : m_content.points)
            if (heads.contains(point.head))
                graph->addData(point.x, point.y);
    };
    addRings(selectionColour(), 13, m_selection);
    addRings(currentHeadColour(), m_selection.contains(m_current) ? 18 : 13, {m_current});
}

const PointPlot::Point* PointPlot::pointAt(const QPoint& position) const {
    const auto distance = [&](const Point& point) { return QLineF(positionOf(point), position).length(); };
    const auto nearest = std::ranges::min_element(m_content.points, {}, distance);
    return nearest != m_content.points.end() && distance(*nearest) <= hoverPixels ? &*nearest : nullptr;
}

QString PointPlot::toolTipAt(const QPoint& pixel) const {
    const auto* point = pointAt(pixel);
    return point ? point->toolTip : QString();
}

void PointPlot::mousePressEvent(QMouseEvent* event) {
    m_pressed = event->pos();
}

void PointPlot::mouseMoveEvent(QMouseEvent* event) {
    setCursor(pointAt(event->pos()) ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (event->buttons().testFlag(Qt::LeftButton)) {
        m_band->setGeometry(QRect::span(m_pressed, event->pos()));
        m_band->show();
    }
}

void PointPlot::mouseReleaseEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton)
        return;
    m_band->hide();
    const bool adds = event->modifiers().testAnyFlags(Qt::ShiftModifier | Qt::ControlModifier);
    auto selection = adds ? m_selection : std::set<HeadId>();
    if ((event->pos() - m_pressed).manhattanLength() >= QApplication::startDragDistance()) {
        for (const auto& point : m_content.points)
            if (QRect::span(m_pressed, event->pos()).contains(positionOf(point)))
                selection.insert(point.head);
    } else if (const auto* point = pointAt(event->pos())) {
        const auto head = point->head;
        if (!selection.insert(head).second)
            selection.erase(head);
        emit headChosen(head);
    }
    emit selectionEdited(selection);
}

} // namespace headscope
