#include "app/gui/pages/gates/trainingfigures.h"

#include "app/gui/controls/pruningtext.h"

namespace headscope {
namespace {

using Content = CurvePlot::Content;
using Curve = CurvePlot::Curve;

/// One level's heads of the gated kinds, or the original model's.
struct KeptHeads {
    QString name;
    std::vector<HeadId> heads;
    const HeadRoles* roles;
};

const HeadLayout& layoutOf(const GateAnalysis& gates) {
    return infoOf(gates.plan.curve.calibration).layout;
}

std::set<AttentionKind> kindsOf(const GateAnalysis& gates) {
    return gatedKinds(gates.plan.request, layoutOf(gates));
}

Curve curveOf(AttentionKind kind, std::optional<int> shape) {
    return {static_cast<int>(kind), toQString(kindName(kind)), static_cast<int>(kind), shape};
}

void add(Curve& curve, double x, double y, const QString& toolTip) {
    curve.points.push_back({.id = static_cast<int>(curve.points.size()), .x = x, .y = y, .toolTip = toolTip});
}

template <typename Value>
Curve overSteps(Curve curve, const GateRun& run, Value valueOf) {
    curve.isFinal = run.result() != nullptr;
    for (const auto& point : run.latest.history.points)
        if (const std::optional<double> value = valueOf(point))
            add(curve, point.step, *value, QObject::tr("Step %1: %2").arg(point.step).arg(*value, 0, 'g', 4));
    return curve;
}

Content progressOf(TrainingPlot plot, const GateAnalysis& gates, const GateRun& run) {
    const auto& history = run.latest.history;
    Content content{
        .xTitle = QObject::tr("step"), .yTitle = titleOf(plot).toLower(), .xIsCount = true, .xEnd = history.steps};
    if (plot == TrainingPlot::HeadsKept) {
        content.yIsCount = true;
        for (const auto kind : kindsOf(gates))
            content.curves.push_back(overSteps(curveOf(kind, {}), run, [kind](const TrainingPoint& point) {
                return point.headsKept.at(static_cast<int>(kind));
            }));
        content.hasLegend = content.curves.size() > 1;
        return content;
    }
    const auto valueOf = [plot](const TrainingPoint& point) {
        return plot == TrainingPlot::HeldOut ? point.heldOut
               : point.step > 0              ? std::optional(point.loss)
                                             : std::nullopt;
    };
    const auto shape = plot == TrainingPlot::HeldOut ? std::optional(0) : std::nullopt;
    if (const auto* control = gates.find({}); control && control != &run)
        content.curves.push_back(overSteps({1, targetTitle({}), {}, shape}, *control, valueOf));
    content.curves.push_back(overSteps({0, targetTitle(run.target), 0, shape}, run, valueOf));
    content.hasLegend = plot == TrainingPlot::HeldOut && content.curves.size() > 1;
    if (plot == TrainingPlot::HeldOut)
        content.yTitle = QObject::tr("%1, held-out sample").arg(toQString(metricTitle(history.metric)));
    return content;
}

Content byLayer(const GateAnalysis& gates, const GateRun& run) {
    Content content{
        .xTitle = QObject::tr("layer"), .yTitle = QObject::tr("heads kept"), .xIsCount = true, .yIsCount = true};
    const auto counts = keptCounts(layoutOf(gates), run.latest.closed);
    for (const auto kind : kindsOf(gates)) {
        auto& curve = content.curves.emplace_back(curveOf(kind, static_cast<int>(kind)));
        curve.isFinal = run.result() != nullptr;
        for (int layer = 0; const int count : counts.at(kind)) {
            add(curve, layer, count, QString("%1: %2").arg(toQString(LayerId{kind, layer}.name())).arg(count));
            ++layer;
        }
    }
    return content;
}

/// From the fewest heads to the original model.
std::vector<KeptHeads> levelsOf(const GateAnalysis& gates) {
    const auto kinds = kindsOf(gates);
    const auto keptIn = [&](const HeadMask& mask) {
        auto heads = layoutOf(gates).heads();
        std::erase_if(heads, [&](HeadId head) { return !kinds.contains(head.layer.kind) || mask.isOff(head); });
        return heads;
    };
    std::vector<KeptHeads> levels;
    for (const auto& run : gates.runs) {
        if (!run.result() || run.target.isControl())
            continue;
        if (levels.empty())
            levels.push_back({QObject::tr("original"), keptIn({}), &run.result()->rolesBefore});
        levels.push_back({targetTitle(run.target), keptIn(run.result()->mask()), &run.result()->roles});
    }
    std::ranges::stable_sort(levels, {}, [](const KeptHeads& level) { return level.heads.size(); });
    return levels;
}

Content overLevels(TrainingPlot plot, const GateAnalysis& gates) {
    Content content{.xTitle = QObject::tr("heads kept in all"),
                    .yTitle =
                        plot == TrainingPlot::ByKind ? QObject::tr("of each kind") : QObject::tr("with each role"),
                    .xIsCount = true,
                    .yIsCount = true,
                    .placeholder = QObject::tr("No level has ended")};
    const auto levels = levelsOf(gates);
    const auto addCurve = [&](Curve curve, auto isCounted) {
        for (const auto& level : levels) {
            const auto count = std::ranges::count_if(level.heads, [&](HeadId head) { return isCounted(level, head); });
            add(curve, static_cast<double>(level.heads.size()), static_cast<double>(count),
                QString("%1, %2: %3").arg(level.name, curve.name).arg(count));
        }
        if (std::ranges::any_of(curve.points, [](const CurvePlot::Point& point) { return point.y > 0; }))
            content.curves.push_back(std::move(curve));
    };
    if (plot == TrainingPlot::ByKind) {
        for (const auto kind : kindsOf(gates))
            addCurve(curveOf(kind, static_cast<int>(kind)),
                     [kind](const KeptHeads&, HeadId head) { return head.layer.kind == kind; });
        return content;
    }
    for (const auto role : allRoles) {
        const auto index = static_cast<int>(role);
        addCurve({index, toQString(roleName(role)), index, index}, [role](const KeptHeads& level, HeadId head) {
            return level.roles->contains(head) && level.roles->at(head).contains(role);
        });
    }
    if (!levels.empty())
        content.placeholder = QObject::tr("No head has a role");
    return content;
}

} // namespace

QString titleOf(TrainingPlot plot) {
    switch (plot) {
    case TrainingPlot::Loss: return QObject::tr("Training loss");
    case TrainingPlot::HeadsKept: return QObject::tr("Heads kept");
    case TrainingPlot::HeldOut: return QObject::tr("Held-out metric");
    case TrainingPlot::ByLayer: return QObject::tr("Heads kept by layer");
    case TrainingPlot::ByKind: return QObject::tr("Heads kept by kind");
    case TrainingPlot::ByRole: break;
    }
    return QObject::tr("Roles of the heads kept");
}

Content trainingContent(TrainingPlot plot, const GateAnalysis* gates, const GateRun* run) {
    if (!run || run->latest.history.steps == 0)
        return {.placeholder = titleOf(plot)};
    if (plot == TrainingPlot::ByLayer)
        return byLayer(*gates, *run);
    return plot > TrainingPlot::ByLayer ? overLevels(plot, *gates) : progressOf(plot, *gates, *run);
}

CsvTable numbersOf(const Content& content) {
    CsvTable table{{"curve", content.xTitle.toStdString(), content.yTitle.toStdString()}};
    for (const auto& curve : content.curves)
        for (const auto& point : curve.points)
            table.push_back({curve.name.toStdString(), point.x, point.y});
    return table;
}

} // namespace headscope
