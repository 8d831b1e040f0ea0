#include "app/gui/pages/dynamics/dynamicsfigures.h"

#include "app/gui/controls/pruningtext.h"
#include "engine/analyses/dynamics/dynamicsjob.h"
#include "widgets/estimatetext.h"

namespace headscope {
namespace {

constexpr int mostInLegend = 12;

} // namespace

QString describe(const CheckpointCurve& curve, const Evaluation& point) {
    const auto& estimate = point.estimates.front();
    const auto title = toQString(curve.title());
    if (point.mask.isEmpty())
        return QObject::tr("%1, unpruned: %2 %3")
            .arg(title, toQString(metricTitle(estimate.metric)), formatMetric(estimate.value, estimate.metric));
    return QObject::tr("%1, %2 of %3 heads removed: %4")
        .arg(title, formatCount(point.mask.count()), formatCount(curve.heads), describeEstimate(estimate));
}

CurvePlot::Content dynamicsContent(const std::vector<CheckpointCurve>& curves, int curve, int point) {
    if (curves.empty())
        return {};
    const auto metric = curves.front().points.front().estimates.front().metric;
    const auto title = toQString(metricTitle(metric));
    CurvePlot::Content content{.xTitle = QObject::tr("% of the heads removed"),
                               .yTitle = (isLowerBetter(metric) ? QObject::tr("unpruned %1, as % of the pruned")
                                                                : QObject::tr("% of that checkpoint's %1"))
                                             .arg(title),
                               .reference = 100};
    const int total = curves.front().checkpoints;
    const int namedEvery = (total + mostInLegend - 1) / mostInLegend;
    for (int index = 0; index < std::ssize(curves); ++index) {
        const auto& own = curves[index];
        const auto& dense = own.points.front().estimates.front();
        auto& drawn = content.curves.emplace_back(
            CurvePlot::Curve{.id = index, .shade = total > 1 ? static_cast<double>(index) / (total - 1) : 1});
        if ((total - 1 - index) % namedEvery == 0)
            drawn.name = QString("%1 (%2)").arg(toQString(own.title()), formatMetric(dense.value, metric));
        for (int place = 0; place < std::ssize(own.points); ++place) {
            const auto& measured = own.points[place];
            if (const auto relative = relativeScore(measured.estimates.front()))
                drawn.points.push_back({.id = place,
                                        .x = 100 * own.shareOf(measured),
                                        .y = 100 * *relative,
                                        .toolTip = describe(own, measured),
                                        .isCurrent = index == curve && place == point});
        }
    }
    return content;
}

} // namespace headscope
