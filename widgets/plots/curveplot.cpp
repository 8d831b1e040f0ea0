#include "widgets/plots/curveplot.h"

#include "widgets/look.h"

#include <QKeyEvent>

namespace headscope {
namespace {

constexpr int reachPixels = 12;

} // namespace

CurvePlot::CurvePlot(QWidget* parent) : ChartPlot(parent) {
    setMouseTracking(true);
    setFocusPolicy(Qt::StrongFocus);
    refill();
}

void CurvePlot::setContent(Content content) {
    m_content = std::move(content);
    const auto fits = [this](double y) { return std::isfinite(y) && (!m_content.isLogarithmic || y > 0); };
    for (auto& curve : m_content.curves) {
        std::erase_if(curve.points, [&fits](const Point& point) { return !std::isfinite(point.x) || !fits(point.y); });
        for (auto& point : curve.points)
            if (point.yRange && (!fits(point.yRange->low) || !fits(point.yRange->high)))
                point.yRange.reset();
    }
    if (m_content.reference && !fits(*m_content.reference))
        m_content.reference.reset();
    if (m_content.budget && (!fits(*m_content.budget) || !m_content.reference))
        m_content.budget.reset();
    refill();
}

std::vector<CurvePlot::Place> CurvePlot::places() const {
    std::vector<Place> all;
    for (const auto& curve : m_content.curves)
        for (const auto& point : curve.points)
            all.push_back({&curve, &point});
    return all;
}

CurvePlot::Place CurvePlot::placeAt(const QPoint& position) const {
    const auto distance = [&](const Place& place) { return QLineF(positionOf(*place.point), position).length(); };
    const auto all = places();
    const auto nearest = std::ranges::min_element(all, {}, distance);
    return nearest != all.end() && distance(*nearest) <= reachPixels ? *nearest : Place();
}

QString CurvePlot::toolTipAt(const QPoint& pixel) const {
    const auto* point = placeAt(pixel).point;
    return point ? point->toolTip : QString();
}

void CurvePlot::mouseMoveEvent(QMouseEvent* event) {
    setCursor(placeAt(event->pos()).point ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void CurvePlot::mousePressEvent(QMouseEvent* event) {
    if (const auto place = placeAt(event->pos()); place.point && event->button() == Qt::LeftButton)
        emit pointPicked(place.curve->id, place.point->id);
}

void CurvePlot::visitNextCurve(Place from, int step) {
    const auto& curves = m_content.curves;
    const auto count = std::ssize(curves);
    for (auto steps = 1; steps < count; ++steps) {
        const auto& curve = curves[(from.curve - curves.data() + count + std::ptrdiff_t{step} * steps) % count];
        const auto nearest = std::ranges::min_element(
            curve.points, {}, [&from](const Point& point) { return std::abs(point.x - from.point->x); });
        if (nearest != curve.points.end()) {
            emit pointVisited(curve.id, nearest->id);
            return;
        }
    }
}

void CurvePlot::keyPressEvent(QKeyEvent* event) {
    const auto all = places();
    if (all.empty())
        return ChartPlot::keyPressEvent(event);
    const auto marked = std::ranges::find_if(all, [](const Place& place) { return place.point->isCurrent; });
    const auto [curve, point] = marked == all.end() ? all.front() : *marked;
    const auto& points = curve->points;
    switch (event->key()) {
    case Qt::Key_Left: emit pointVisited(curve->id, (point == &points.front() ? point : point - 1)->id); break;
    case Qt::Key_Right: emit pointVisited(curve->id, (point == &points.back() ? point : point + 1)->id); break;
    case Qt::Key_Home: emit pointVisited(curve->id, points.front().id); break;
    case Qt::Key_End: emit pointVisited(curve->id, points.back().id); break;
    case Qt::Key_Up: visitNextCurve({curve, point}, -1); break;
    case Qt::Key_Down: visitNextCurve({curve, point}, 1); break;
    case Qt::Key_Space:
    case Qt::Key_Return:
    case Qt::Key_Enter: emit pointPicked(curve->id, point->id); break;
    default: ChartPlot::keyPressEvent(event);
    }
}

} // namespace headscope
