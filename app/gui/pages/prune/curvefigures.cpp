#include "app/gui/pages/prune/curvefigures.h"

#include "app/gui/state/paths.h"
#include "app/gui/state/pruningtext.h"
#include "app/gui/state/resultcommands.h"
#include "engine/core/strings.h"
#include "widgets/estimatetext.h"

#include <ranges>

namespace headscope {
namespace {

using Status = PruningCurve::Status;

QString titleWithStatus(const PruningCurve& curve) {
    if (curve.status == Status::Finished)
        return curveTitle(curve);
    return (curve.status == Status::Running ? QObject::tr("%1 (running)") : QObject::tr("%1 (stopped)"))
        .arg(curveTitle(curve));
}

/// Colours tell methods apart and shapes kinds; with one method, the kinds get the colours too.
CurvePlot::Curve styleOf(const PruningCurve& curve, bool isOneMethod) {
    const auto& request = curve.plan.request;
    const auto& kinds = request.kinds;
    const int shape = kinds.empty() ? 0 : kinds.size() > 1 ? 4 : 1 + static_cast<int>(*kinds.begin());
    CurvePlot::Curve style{curve.id, titleWithStatus(curve), {}, shape, curve.status == Status::Finished};
    if (isOneMethod)
        style.colour = shape;
    else if (curve.method() != PruneMethod::Random)
        style.colour = curve.gates ? (curve.gates->mode == GateMode::Frozen ? 4 : 3) : static_cast<int>(request.method);
    return style;
}

CurvePlot::Point placeOf(const CurvePoint& point, Metric metric, CurveAxis axis, const std::optional<Speed>& speed) {
    const auto& estimate = *point.estimate(metric);
    CurvePlot::Point place{.x = static_cast<double>(point.mask().count()), .y = estimate.value};
    if (estimate.interval && !point.isOriginal())
        place.yRange = {estimate.baseline + estimate.interval->low, estimate.baseline + estimate.interval->high};
    if (axis == CurveAxis::Latency) {
        // Of the random control, only the first seed's masks are timed, so only their quality belongs here.
        place.x = 1000 * speed->pruned.median;
        place.xRange = {1000 * speed->pruned.fastest, 1000 * speed->pruned.slowest};
    } else if (const auto* seeds = point.overSeeds(metric)) {
        place.y = seeds->mean;
        place.yRange = {seeds->lowest, seeds->highest};
    }
    return place;
}

/// The engine cuts the length to the model's limit.
int timedLength(const Pruning& pruning) {
    const auto original = pruning.latencies.speedOf({});
    return original ? original->length : pruning.latencies.workload().length;
}

CsvRow rowOf(const PruningCurve& curve, const CurvePoint& point, Metric metric) {
    const auto& request = curve.plan.request;
    const auto& evaluation = point.measured.evaluation;
    const auto& info = infoOf(curve.plan.calibration);
    std::vector<std::string> kinds;
    kinds.reserve(request.kinds.size());
    for (const auto kind : request.kinds)
        kinds.emplace_back(kindName(kind));
    const auto method = curve.gates ? "gates-" + std::string(gateModeName(curve.gates->mode))
                                    : std::string(pruneMethodName(request.method));
    auto row = withEstimate({method, kinds.empty() ? "all" : join(kinds, "+"), static_cast<int>(request.locked.size()),
                             point.mask().count(), evaluation.done, info.task->decodes ? evaluation.beam : CsvCell()},
                            *point.estimate(metric), true);
    const auto* seeds = point.overSeeds(metric);
    const auto& selection = point.measured.selection;
    row.insert(row.end(),
               {seeds ? seeds->mean : CsvCell(), seeds ? seeds->lowest : CsvCell(), seeds ? seeds->highest : CsvCell(),
                selection && selection->metric == metric ? selection->change() : CsvCell(),
                std::to_string(point.footprint.parameters), std::to_string(point.footprint.fileBytes),
                point.weights.empty() ? "original" : point.weights, point.mask().spelling(info.layout)});
    return row;
}

CsvTable numbersOf(const Pruning& pruning, CurveAxis axis) {
    auto header = withEstimateColumns({"method", "kinds", "locked", "heads_removed", "examples", "beam"});
    header.insert(header.end(), {"seeds_mean", "seeds_low", "seeds_high", "selection_delta", "parameters", "file_bytes",
                                 "weights", "mask"});
    if (axis == CurveAxis::Latency)
        header.insert(header.end(), {"batch_size", "length", "seconds", "seconds_fastest", "seconds_slowest",
                                     "original_seconds", "speed_up"});
    CsvTable table{header};
    for (const auto* curve : pruning.curves.shown()) {
        for (const auto& point : curve->points) {
            auto row = rowOf(*curve, point, pruning.calibration.metric());
            const auto speed = pruning.latencies.speedOf(point.mask());
            if (axis == CurveAxis::Latency && speed)
                row.insert(row.end(), {speed->batchSize, speed->length, speed->pruned.median, speed->pruned.fastest,
                                       speed->pruned.slowest, speed->original.median, speed->speedUp});
            if (row.size() == header.size())
                table.push_back(std::move(row));
        }
    }
    return table;
}

QString captionOf(const Workbench& workbench, CurveAxis axis) {
    const auto& info = *workbench.info();
    QStringList splits;
    bool hasRandom = false;
    for (const auto* curve : workbench.pruning().curves.shown()) {
        splits << toQString(curve->split.description);
        hasRandom = hasRandom || curve->method() == PruneMethod::Random;
    }
    splits.removeDuplicates();
    QStringList parts{shortModelName(info.request.model) + " · " + toQString(info.device).toUpper() + '.'};
    if (const auto place = workbench.pruning().curves.current())
        if (const auto& headline = workbench.pruning().curves.point(*place).measured.headline; headline.verdict)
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

CurvePlot::Content curveContent(const Workbench& workbench, CurveAxis axis) {
    const auto& pruning = workbench.pruning();
    const auto& info = *workbench.info();
    const auto metric = pruning.calibration.metric();
    const auto curves = pruning.curves.shown();
    const auto current = pruning.curves.current();
    CurvePlot::Content content{.yTitle = toQString(metricTitle(metric)),
                               .isLogarithmic = metric == Metric::Perplexity,
                               .xIsCount = axis == CurveAxis::HeadsRemoved};
    if (metric == Metric::Bleu || metric == Metric::Chrf)
        content.yTitle +=
            workbench.beam() > 1 ? QObject::tr(", beam %1").arg(workbench.beam()) : QObject::tr(", greedy");
    content.xTitle = axis == CurveAxis::HeadsRemoved
                         ? QObject::tr("heads removed, of %1").arg(formatCount(std::ssize(info.layout.heads())))
                         : QObject::tr("measured ms for a batch of %1, at %2 tokens")
                               .arg(pruning.latencies.workload().batchSize)
                               .arg(timedLength(pruning));
    const bool isOneMethod = std::ranges::all_of(
        curves, [&curves](const PruningCurve* curve) { return methodTitle(*curve) == methodTitle(*curves.front()); });
    for (const auto* curve : curves) {
        auto& drawn = content.curves.emplace_back(styleOf(*curve, isOneMethod));
        for (int index = 0; index < std::ssize(curve->points); ++index) {
            const auto& point = curve->points[index];
            const auto speed = pruning.latencies.speedOf(point.mask());
            content.reference = point.estimate(metric)->baseline;
            if (axis == CurveAxis::Latency && !speed) {
                drawn.isFinal = false;
                continue;
            }
            auto& place = drawn.points.emplace_back(placeOf(point, metric, axis, speed));
            place.id = index;
            place.toolTip = describePoint(*curve, point, metric, speed).join('\n');
            // Among several curves' labels, nobody could tell whose is which.
            if (axis == CurveAxis::Latency && current && current->curve == curve->id)
                place.label = abbreviateFootprint(point.footprint);
            place.isCurrent = current == CurvePlace{curve->id, index};
            place.isApplied = pruning.curves.isApplied(*curve, point);
        }
        if (axis == CurveAxis::HeadsRemoved && curve->status != Status::Finished && !curve->plan.request.maxDrop)
            content.xEnd =
                std::max<double>(content.xEnd.value_or(0), plannedCounts(curve->plan.request, info.layout).back());
    }
    return content;
}

QString curveCaveat(const Workbench& workbench, CurveAxis axis) {
    QStringList unfinished, parts;
    const auto shown = workbench.pruning().curves.shown();
    for (const auto* curve : shown)
        if (curve->status != Status::Finished)
            unfinished << titleWithStatus(*curve);
    if (!unfinished.isEmpty())
        parts << QObject::tr("Partial: %1.").arg(unfinished.join("; "));
    const auto reportedOn = [](const PruningCurve* curve) { return curve->split.reporting; };
    if (auto sizes = shown | std::views::transform(reportedOn) | std::views::filter(std::identity());
        std::ranges::adjacent_find(sizes, std::not_equal_to()) != sizes.end())
        parts << QObject::tr("The curves are measured on different examples.");
    if (axis == CurveAxis::Latency) {
        const auto& latencies = workbench.pruning().latencies;
        if (const auto untimed = std::ssize(latencies.untimed()); untimed > 0)
            parts << QObject::tr("Points not timed: %1.").arg(formatCount(untimed));
    }
    parts.removeAll(QString());
    return parts.join(' ');
}

Figure curveFigure(const Workbench& workbench, CurveAxis axis, CurvePlot& plot) {
    if (!plot.hasPoints())
        return {};
    auto figure = plot.figure();
    figure.name = axis == CurveAxis::Latency ? "pruning-latency" : "pruning";
    figure.title = axis == CurveAxis::Latency ? QObject::tr("Quality against measured latency")
                                              : QObject::tr("Quality against heads removed");
    figure.caption = captionOf(workbench, axis);
    figure.caveat = curveCaveat(workbench, axis);
    QStringList commands;
    const auto& pruning = workbench.pruning();
    const auto [batchSize, length] = pruning.latencies.workload();
    for (const auto* curve : pruning.curves.shown()) {
        commands << pruningCommand(*curve);
        for (const auto& point : curve->points)
            if (axis == CurveAxis::Latency && pruning.latencies.speedOf(point.mask()))
                commands << benchCommand(workbench, point.mask(), batchSize, length);
    }
    commands.removeDuplicates();
    figure.command = commands.join('\n');
    figure.numbers = [&workbench, axis] { return numbersOf(workbench.pruning(), axis); };
    return figure;
}

} // namespace headscope
