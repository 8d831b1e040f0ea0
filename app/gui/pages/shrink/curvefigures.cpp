#include "app/gui/pages/shrink/curvefigures.h"

#include "app/gui/controls/pruningtext.h"
#include "app/gui/state/calibration.h"
#include "app/gui/state/paths.h"
#include "engine/core/strings.h"
#include "engine/study/command.h"
#include "widgets/estimatetext.h"

#include <ranges>

namespace headscope {
namespace {

QString titleWithStatus(const Desk& desk, const PruningCurve& curve) {
    const auto title = plainTitleOf(curve);
    return curve.isFinished
               ? title
               : (&curve == desk.curves.running() ? QObject::tr("%1 (running)") : QObject::tr("%1 (stopped)"))
                     .arg(title);
}

/// Colours tell methods apart and shapes kinds; with one method, the kinds get the colours too.
CurvePlot::Curve styleOf(const Desk& desk, const PruningCurve& curve, bool isOneMethod) {
    const auto& request = curve.plan.request;
    const auto& kinds = request.kinds;
    const int shape = kinds.empty() ? 0 : kinds.size() > 1 ? 4 : 1 + static_cast<int>(*kinds.begin());
    CurvePlot::Curve style{curve.id, titleWithStatus(desk, curve), {}, shape, curve.isFinished};
    if (request.aimsAtSpeed())
        style.colour = (isOneMethod ? 0 : 2) + static_cast<int>(request.shapes);
    else if (isOneMethod)
        style.colour = shape;
    else if (curve.method() != PruneMethod::Random)
        style.colour = curve.gates ? (curve.gates->mode == GateMode::Frozen ? 4 : 3) : static_cast<int>(request.method);
    return style;
}

CurvePlot::Point placeOf(const CurvePoint& point, Metric metric, CurveAxis axis, const std::optional<Speed>& speed) {
    if (axis == CurveAxis::HeadsRemoved) {
        const auto [x, y, range] = chartPointOf(point, metric);
        return {.x = x, .y = y, .yRange = range};
    }
    // Of the random control, only the first seed's masks are timed, so only their quality belongs here.
    auto timed = point;
    timed.measured.overSeeds.clear();
    const auto [heads, y, range] = chartPointOf(timed, metric);
    return {.x = 1000 * speed->pruned.median,
            .y = y,
            .xRange = Interval{1000 * speed->pruned.fastest, 1000 * speed->pruned.slowest},
            .yRange = range};
}

/// The engine cuts the length to the model's limit.
int timedLength(const Desk& desk) {
    const auto original = desk.latencies.speedOf(HeadMask());
    return original ? original->length : desk.latencies.workload().length;
}

CsvTable numbersOf(const Desk& desk, CurveAxis axis) {
    const bool isTimed = axis == CurveAxis::Latency;
    CsvTable table;
    for (const auto* curve : desk.curves.shown()) {
        const auto rows = PruneAnalysis(*curve).table();
        if (table.empty())
            table.push_back(rows.front() + (isTimed ? CsvRow{"batch_size", "length", "seconds", "seconds_fastest",
                                                             "seconds_slowest", "original_seconds", "paired_speed_up"}
                                                    : CsvRow()));
        auto row = rows.begin();
        for (const auto& point : curve->points) {
            const auto speed = desk.latencies.speedOf(point);
            for (auto left = point.measured.evaluation.estimates.size(); left > 0; --left) {
                ++row;
                if (!isTimed)
                    table.push_back(*row);
                else if (speed)
                    table.push_back(*row + CsvRow{speed->batchSize, speed->length, speed->pruned.median,
                                                  speed->pruned.fastest, speed->pruned.slowest, speed->original.median,
                                                  speed->speedUp});
            }
        }
    }
    return table;
}

QString captionOf(const Desk& desk, CurveAxis axis) {
    const auto& info = *desk.document.info();
    QStringList splits;
    bool hasRandom = false;
    for (const auto* curve : desk.curves.shown()) {
        splits << toQString(curve->split.description);
        hasRandom = hasRandom || curve->method() == PruneMethod::Random;
    }
    splits.removeDuplicates();
    QStringList parts{shortModelName(info.request.model) + " · " + toQString(info.device).toUpper() + '.'};
    if (const auto place = desk.curves.current())
        if (const auto& headline = desk.curves.point(*place).measured.headline; headline.verdict)
            parts.prepend(toQString(headline.sentence));
    parts << splits
          << QObject::tr("The dotted line is the original model. Upright whiskers are 95% intervals of the change from "
                         "it, given from 30 examples.");
    if (axis == CurveAxis::Latency)
        parts << QObject::tr("Latency is the original's over the speed-up in paired runs with the heads cut out. "
                             "Labels give one curve's parameters and file sizes.");
    if (hasRandom)
        parts << (axis == CurveAxis::Latency ? QObject::tr("Random: the first seed.")
                                             : QObject::tr("Random: the mean and the range over seeds."));
    return parts.join(' ');
}

} // namespace

bool showsSpeedUp(const Desk& desk) {
    return std::ranges::any_of(desk.curves.shown(),
                               [](const PruningCurve* curve) { return curve->plan.request.aimsAtSpeed(); });
}

CurvePlot::Content curveContent(const Desk& desk, CurveAxis axis) {
    const bool isBySpeedUp = axis == CurveAxis::HeadsRemoved && showsSpeedUp(desk);
    const auto& info = *desk.document.info();
    const auto metric = pruningMetricOf(desk.document.study());
    const auto curves = desk.curves.shown();
    const auto current = desk.curves.current();
    CurvePlot::Content content{.yTitle = toQString(metricTitle(metric)),
                               .isLogarithmic = metric == Metric::Perplexity,
                               .xIsCount = axis == CurveAxis::HeadsRemoved && !isBySpeedUp};
    if (metric == Metric::Bleu || metric == Metric::Chrf)
        content.yTitle += desk.document.decoding().beam > 1
                              ? QObject::tr(", beam %1").arg(desk.document.decoding().beam)
                              : QObject::tr(", greedy");
    content.xTitle = isBySpeedUp ? QObject::tr("measured speed-up")
                     : axis == CurveAxis::HeadsRemoved
                         ? QObject::tr("heads removed, of %1").arg(formatCount(std::ssize(info.layout.heads())))
                         : QObject::tr("measured ms for a batch of %1, at %2 tokens")
                               .arg(desk.latencies.workload().batchSize)
                               .arg(timedLength(desk));
    content.hasLegend = curves.size() > 1;
    if (current) {
        const auto& curve = desk.curves.curve(current->curve);
        const double baseline = curve.points.front().estimate(metric)->baseline;
        if (const auto drop = curve.plan.request.maxDrop; drop && curve.plan.request.metrics.front() == metric)
            content.budget = baseline + (isLowerBetter(metric) ? *drop : -*drop);
        if (isBySpeedUp)
            content.goal = curve.plan.request.speedUp;
    }
    const bool isOneMethod = std::ranges::all_of(
        curves, [&curves](const PruningCurve* curve) { return curve->methodTitle() == curves.front()->methodTitle(); });
    for (const auto* curve : curves) {
        auto& drawn = content.curves.emplace_back(styleOf(desk, *curve, isOneMethod));
        for (int index = 0; index < std::ssize(curve->points); ++index) {
            const auto& point = curve->points[index];
            const auto speed = desk.latencies.speedOf(point);
            content.reference = point.estimate(metric)->baseline;
            const auto speedUp = speed && !point.speedUp() ? speed->speedUp : point.speedUp();
            if ((axis == CurveAxis::Latency && !speed) || (isBySpeedUp && !speedUp)) {
                drawn.isFinal = false;
                continue;
            }
            auto& place = drawn.points.emplace_back(placeOf(point, metric, axis, speed));
            place.id = index;
            if (isBySpeedUp)
                place.x = *speedUp;
            place.toolTip = describePoint(*curve, point, metric, speed).join('\n');
            // Among several curves' labels, nobody could tell whose is which.
            if (axis == CurveAxis::Latency && current && current->curve == curve->id)
                place.label = abbreviateFootprint(point.footprint);
            place.isCurrent = current == CurvePlace{curve->id, index};
            place.isApplied = desk.curves.isApplied(*curve, point);
        }
        if (axis == CurveAxis::HeadsRemoved && !isBySpeedUp && !curve->isFinished && !curve->plan.request.maxDrop)
            content.xEnd =
                std::max<double>(content.xEnd.value_or(0), plannedCounts(curve->plan.request, info.layout).back());
    }
    return content;
}

QString curveCaveat(const Desk& desk, CurveAxis axis) {
    QStringList unfinished, parts;
    const auto shown = desk.curves.shown();
    for (const auto* curve : shown)
        if (!curve->isFinished)
            unfinished << titleWithStatus(desk, *curve);
    if (!unfinished.isEmpty())
        parts << QObject::tr("Partial: %1.").arg(unfinished.join("; "));
    const auto reportedOn = [](const PruningCurve* curve) { return curve->split.reporting; };
    if (auto sizes = shown | std::views::transform(reportedOn) | std::views::filter(std::identity());
        std::ranges::adjacent_find(sizes, std::not_equal_to()) != sizes.end())
        parts << QObject::tr("The curves are measured on different examples.");
    if (axis == CurveAxis::Latency || (showsSpeedUp(desk) && !desk.curves.running())) {
        const auto& latencies = desk.latencies;
        if (const auto untimed = std::ssize(latencies.untimed()); untimed > 0)
            parts << QObject::tr("Points not timed: %1.").arg(formatCount(untimed));
    }
    parts.removeAll(QString());
    return parts.join(' ');
}

Figure curveFigure(const Desk& desk, CurveAxis axis, CurvePlot& plot) {
    if (!plot.hasPoints())
        return {};
    auto figure = plot.figure();
    figure.name = axis == CurveAxis::Latency ? "pruning-latency" : "pruning";
    figure.title = axis == CurveAxis::Latency ? QObject::tr("Quality against measured latency")
                   : showsSpeedUp(desk)       ? QObject::tr("Quality against measured speed-up")
                                              : QObject::tr("Quality against heads removed");
    figure.caption = captionOf(desk, axis);
    figure.caveat = curveCaveat(desk, axis);
    QStringList commands;

    const auto& study = desk.document.study();
    for (const auto* curve : desk.curves.shown()) {
        commands << toQString(curve->gates ? commandOf(GateAnalysis(*curve), study)
                                           : commandOf(PruneAnalysis(*curve), study));
        for (const auto& point : curve->points)
            if (axis == CurveAxis::Latency && !point.measured.speed && desk.latencies.speedOf(point))
                commands << toQString(commandOf(desk.latencies.question(point.mask()), study));
    }
    commands.removeDuplicates();
    figure.command = commands.join('\n');
    figure.numbers = [&desk, axis] { return numbersOf(desk, axis); };
    return figure;
}

} // namespace headscope
