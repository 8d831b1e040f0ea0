#include "widgets/look.h"
#include "widgets/plots/curveplot.h"
#include "widgets/plots/plotstyle.h"

#include <qcustomplot.h>

// How a CurvePlot draws.
namespace headscope {
namespace {

constexpr std::array shapes{QCPScatterStyle::ssCircle, QCPScatterStyle::ssSquare, QCPScatterStyle::ssTriangle,
                            QCPScatterStyle::ssDiamond, QCPScatterStyle::ssTriangleInverted};

constexpr int labelGap = 6;
constexpr int narrowPixels = 320;

/// The middle of viridis, which shows on a light and on a dark background.
QColor colourOfShade(double shade) {
    const std::array<QColor, 4> stops{QRgb{0xD8C318}, QRgb{0x35B779}, QRgb{0x2A788E}, QRgb{0x6A3D9A}};
    const double place = std::clamp(shade, 0.0, 0.999) * (stops.size() - 1);
    const auto stop = static_cast<std::size_t>(place);
    return blend(stops.at(stop), stops.at(stop + 1), static_cast<float>(place - std::floor(place)));
}

class CountTicker : public QCPAxisTicker {
    double getTickStep(const QCPRange& range) override {
        return std::max(1.0, std::floor(QCPAxisTicker::getTickStep(range)));
    }
};

void showRange(QCPAxis* axis, const std::vector<double>& values) {
    axis->setTickLabels(!values.empty());
    if (values.empty())
        return axis->setRange(1, 2);
    const auto [low, high] = std::ranges::minmax(values);
    const double spread = low == 0 ? 1 : std::abs(low) / 20;
    axis->setRange(low < high ? QCPRange(low, high) : QCPRange(low - spread, high + spread));
    const auto range = axis->range();
    axis->scaleRange(1.12,
                     axis->scaleType() == QCPAxis::stLinear ? range.center() : std::sqrt(range.lower * range.upper));
}

/// Which corner of a text can go beside the point, inside the area and clear of what is taken. Its room is then taken.
std::optional<Qt::Alignment> claimRoom(const QPointF& point, const QSizeF& text, const QSizeF& area,
                                       QList<QRectF>& taken) {
    for (const auto vertical : {Qt::AlignTop, Qt::AlignBottom}) {
        for (const auto horizontal : {Qt::AlignLeft, Qt::AlignRight}) {
            const QPointF offset(horizontal == Qt::AlignLeft ? labelGap : -labelGap - text.width(),
                                 vertical == Qt::AlignTop ? labelGap : -labelGap - text.height());
            const QRectF room(point + offset, text);
            if (QRectF({}, area).contains(room) &&
                std::ranges::none_of(taken, [&room](const QRectF& used) { return used.intersects(room); })) {
                taken << room;
                return vertical | horizontal;
            }
        }
    }
    return std::nullopt;
}

QCPItemLine* addLine(QCustomPlot* plot, const QPointF& from, const QPointF& to, const QPen& pen) {
    auto* line = new QCPItemLine(plot);
    line->setPen(pen);
    line->start->setCoords(from);
    line->end->setCoords(to);
    return line;
}

/// The caps show where each ends when several curves' whiskers lie on one line.
void addWhisker(QCustomPlot* plot, const QPointF& from, const QPointF& to, QColor colour) {
    colour.setAlpha(190);
    auto* line = addLine(plot, from, to, {colour, 1.2});
    line->setHead({QCPLineEnding::esBar, 6});
    line->setTail(line->head());
}

QCPItemText* addText(QCustomPlot* plot, const QString& text) {
    auto* item = new QCPItemText(plot);
    item->setText(text);
    item->setFont(plot->xAxis->labelFont());
    item->setColor(plot->xAxis->labelColor());
    return item;
}

} // namespace

void CurvePlot::fill() {
    arrangeAxes();
    if (m_content.budget && hasPoints())
        addBudget();
    if (m_content.goal && hasPoints())
        addGoal();
    if (m_content.reference) {
        const auto span = plot()->xAxis->range();
        addLine(plot(), {span.lower, *m_content.reference}, {span.upper, *m_content.reference},
                {colourOf(Tone::Muted, palette()), 1, Qt::DotLine});
    }
    constexpr int legendRowsOnPaper = 16;
    const int rowHeight = QFontMetrics(plot()->legend->font()).height();
    plot()->legend->setIconSize(22, 10);
    plot()->legend->setRowSpacing(0);
    plot()->legend->setWrap(isOnPaper(this) ? legendRowsOnPaper : std::max(2, (height() - 10) / rowHeight));
    for (const auto& curve : m_content.curves)
        addCurve(curve);
    addLabels();
    if (!hasPoints()) {
        auto* note = addText(plot(), m_content.placeholder);
        note->position->setType(QCPItemPosition::ptAxisRectRatio);
        note->position->setCoords(0.5, 0.5);
        note->setBrush(palette().window());
    }
    if (!isOnPaper(this))
        addMarks();
}

void CurvePlot::arrangeAxes() {
    std::vector<double> xs, ys;
    for (const auto& [curve, point] : places()) {
        const auto across = point->xRange.value_or(Interval{point->x, point->x});
        const auto along = point->yRange.value_or(Interval{point->y, point->y});
        xs.insert(xs.end(), {point->x, across.low, across.high});
        ys.insert(ys.end(), {point->y, along.low, along.high});
    }
    if (!xs.empty() && m_content.xEnd)
        xs.push_back(*m_content.xEnd);
    if (!xs.empty() && m_content.goal)
        xs.push_back(*m_content.goal);
    if (!ys.empty() && m_content.budget)
        ys.push_back(*m_content.budget);
    if (!ys.empty() && m_content.yIsCount)
        ys.insert(ys.end(), {0, 1});
    plot()->xAxis->setLabel(m_content.xTitle);
    plot()->yAxis->setLabel(m_content.yTitle);
    plot()->yAxis->setScaleType(m_content.isLogarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    plot()->xAxis->setScaleType(m_content.isXLogarithmic ? QCPAxis::stLogarithmic : QCPAxis::stLinear);
    showRange(plot()->xAxis, xs);
    showRange(plot()->yAxis, ys);
    // Within a few decades, ticks at powers of ten would be too few to read.
    const auto range = plot()->yAxis->range();
    const bool spansDecades = m_content.isLogarithmic && range.upper > 30 * range.lower;
    plot()->yAxis->setTicker(QSharedPointer<QCPAxisTicker>(spansDecades         ? new QCPAxisTickerLog
                                                           : m_content.yIsCount ? new CountTicker
                                                                                : new QCPAxisTicker));
    plot()->yAxis->ticker()->setTickCount(4);
    plot()->xAxis->setTicker(QSharedPointer<QCPAxisTicker>(m_content.isXLogarithmic ? new QCPAxisTickerLog
                                                           : m_content.xIsCount     ? new CountTicker
                                                                                    : new QCPAxisTicker));
    plot()->xAxis->ticker()->setTickCount(isOnPaper(this) || width() >= narrowPixels ? 5 : 3);
    for (auto* axis : {plot()->xAxis, plot()->yAxis}) {
        axis->grid()->setZeroLinePen(Qt::NoPen);
        axis->grid()->setVisible(!xs.empty());
    }
}

void CurvePlot::addCurve(const Curve& curve) {
    const auto colour = curve.shade    ? colourOfShade(*curve.shade)
                        : curve.colour ? seriesColour(*curve.colour)
                                       : colourOf(Tone::Muted, palette());
    auto* line = new QCPCurve(plot()->xAxis, plot()->yAxis);
    line->setName(curve.name);
    line->setPen({colour, 1.5, curve.isFinal ? Qt::SolidLine : Qt::DashLine});
    if (curve.shape)
        line->setScatterStyle({shapes.at(*curve.shape % shapes.size()), colour,
                               curve.isFinal ? colour : palette().color(QPalette::Window), 7});
    for (const auto& point : curve.points) {
        line->addData(point.x, point.y);
        if (point.xRange)
            addWhisker(plot(), {point.xRange->low, point.y}, {point.xRange->high, point.y}, colour);
        if (point.yRange)
            addWhisker(plot(), {point.x, point.yRange->low}, {point.x, point.yRange->high}, colour);
    }
    if (!curve.name.isEmpty() && (m_content.hasLegend || isOnPaper(this)))
        line->addToLegend();
}

void CurvePlot::addBudget() {
    const auto span = plot()->xAxis->range();
    const auto colour = colourOf(paperSchemeOf(this) == PaperScheme::Colour ? Tone::Good : Tone::Muted, palette());
    auto* band = new QCPItemRect(plot());
    band->setLayer("background");
    band->setPen(Qt::NoPen);
    band->setBrush(blend(palette().color(QPalette::Window), colour, 0.14F));
    const bool isFloor = *m_content.budget <= *m_content.reference;
    band->topLeft->setCoords(span.lower, isFloor ? plot()->yAxis->range().upper : *m_content.budget);
    band->bottomRight->setCoords(span.upper, isFloor ? *m_content.budget : plot()->yAxis->range().lower);
    auto* name = addText(plot(), tr("within the budget"));
    name->setColor(colour);
    name->setPadding({labelGap, 2, 0, 2});
    name->setPositionAlignment(Qt::AlignLeft | (isFloor ? Qt::AlignBottom : Qt::AlignTop));
    name->position->setCoords(span.lower, *m_content.budget);
}

void CurvePlot::addGoal() {
    const auto span = plot()->yAxis->range();
    addLine(plot(), {*m_content.goal, span.lower}, {*m_content.goal, span.upper},
            {colourOf(Tone::Muted, palette()), 1, Qt::DashLine});
    auto* name = addText(plot(), tr("goal"));
    name->setPadding({0, 2, labelGap, 2});
    name->setPositionAlignment(Qt::AlignRight | Qt::AlignTop);
    name->position->setCoords(*m_content.goal, span.upper);
}

void CurvePlot::addLabels() {
    // The plot has not been laid out yet, so this is the least that its axes, and a legend, leave.
    const auto area =
        QSizeF(paperSizeOf(this).value_or(size())) - QSizeF(m_content.hasLegend || isOnPaper(this) ? 260 : 90, 55);
    const QFontMetricsF metrics(plot()->xAxis->labelFont());
    const auto pixelOf = [&](const Point& point) {
        const auto share = shareAt(point.x, point.y);
        return QPointF(share.x() * area.width(), (1 - share.y()) * area.height());
    };
    auto all = places();
    QList<QRectF> taken;
    for (const auto& place : all)
        taken << QRectF(pixelOf(*place.point) - QPointF(3, 3), QSizeF(6, 6));
    std::ranges::stable_partition(all, [](const Place& place) { return place.point->isCurrent; });
    for (const auto& [curve, point] : all) {
        if (point->label.isEmpty())
            continue;
        const QSizeF text(metrics.horizontalAdvance(point->label) + labelGap, metrics.height());
        if (const auto corner = claimRoom(pixelOf(*point), text, area, taken)) {
            auto* label = addText(plot(), point->label);
            // On a ground of its own, so that no whisker strikes it through.
            label->setBrush(palette().window());
            label->setPadding({1, 0, 1, 0});
            label->setPositionAlignment(*corner);
            auto* anchor = new QCPItemTracer(plot());
            anchor->setStyle(QCPItemTracer::tsNone);
            anchor->position->setCoords(point->x, point->y);
            label->position->setParentAnchor(anchor->position);
            label->position->setCoords(corner->testFlag(Qt::AlignLeft) ? labelGap : -labelGap,
                                       corner->testFlag(Qt::AlignTop) ? labelGap : -labelGap);
        }
    }
}

void CurvePlot::addMarks() {
    const auto mark = [this](const Point& point, const QCPScatterStyle& style) {
        auto* graph = plot()->addGraph();
        graph->setScatterStyle(style);
        graph->addData(point.x, point.y);
    };
    for (const auto& [curve, point] : places()) {
        if (point->isApplied)
            mark(*point, {QCPScatterStyle::ssSquare, QPen(colourOf(Tone::Plain, palette()), 1.2), QBrush(), 17});
        if (point->isCurrent)
            mark(*point, {QCPScatterStyle::ssCircle, QPen(currentHeadColour(), 2), QBrush(), 13});
    }
}

} // namespace headscope
