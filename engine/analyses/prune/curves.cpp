#include "engine/analyses/prune/curves.h"

#include "engine/analyses/prune/prune.h"
#include "engine/analyses/speed/speed.h"
#include "engine/core/strings.h"
#include "engine/core/wording.h"
#include "engine/prune/datasplit.h"
#include "engine/prune/forecast.h"

#include <algorithm>
#include <fmt/format.h>

namespace headscope {
namespace {

/// For a model card.
std::string describeChoice(const PruningCurve& curve, const CurvePoint& point, bool wasPicked) {
    if (point.target)
        return originOf(*point.target, curve.gates->mode, curve.split);
    const auto& request = curve.plan.request;
    if (!request.off.empty() && request.off == point.mask().offHeads() && !request.aimsAtSpeed())
        return "Named on the command line. " + curve.split.description;
    auto text = concat(request.off.empty()
                           ? "Chosen"
                           : concat("Named on the command line: ", request.off.size(), ". The rest were chosen"),
                       " by the method '", pruneMethodName(request.method), "'",
                       request.kinds.empty() ? "." : " among the " + kindsTitle(request.kinds) + " heads.");
    if (!request.locked.empty())
        text += concat(" Heads locked by hand: ", request.locked.size(), ".");
    if (wasPicked)
        text += " This point was picked from its curve on " + dataName(infoOf(curve.plan.data().reported())) + ".";
    else if (!curve.isFinished)
        text += " The run was stopped here.";
    else if (request.speedUp && !request.maxDrop)
        text += fmt::format(" The aim was a speed-up of {}{}.", *request.speedUp,
                            request.countsOperations ? " in arithmetic" : "");
    else if (request.maxDrop)
        text += fmt::format(" The budget was to lose at most {} in {}.", *request.maxDrop,
                            metricTitle(request.metrics.front()));
    else
        text += fmt::format(" The budget was to remove {:.0f}% of the {}.", 100 * request.share,
                            headsOfKinds(request, curve.layout()));
    return text + ' ' + curve.split.description;
}

} // namespace

CurvePoint curvePointOf(PrunePoint measured, const WorkspaceHandle& workspace) {
    CurvePoint point{std::move(measured)};
    point.measured.evaluation.outputs = std::vector<std::string>();
    point.weights = point.mask().weights() ? point.mask().weights()->description : "";
    point.footprint = footprintOf(workspace, point.mask(), SpeedRequest().length);
    return point;
}

TextSet textsUsed(const PruningData& data, const DataSplit& split) {
    return textsUsed(*data.calibration, data.evaluation.get(), split.reporting);
}

MaskOrigin originOf(const PruningCurve& curve, const CurvePoint& point, bool wasPicked) {
    const auto& request = curve.plan.request;
    const auto used = textsUsed(curve.plan.data(), curve.split);
    MaskOrigin origin{.heads = point.mask().offHeads(),
                      .description = describeChoice(curve, point, wasPicked),
                      .headline = point.measured.headline};
    if (curve.method() != PruneMethod::Random || request.maxDrop)
        origin.calibratedOn = used;
    if (!point.weights.empty())
        origin.fittedOn = used;
    auto& sentence = origin.headline.sentence;
    if (wasPicked && !sentence.empty())
        sentence = replaceAll(sentence, " held-out examples", " examples") +
                   " This point was chosen by looking at these figures, so they do not count as held out.";
    if (!curve.isFinished && !point.target && !sentence.empty())
        sentence = concat("The run was stopped",
                          request.speedUp && point.speedUp() < request.speedUp
                              ? concat(" short of the speed-up of ", *request.speedUp, " that was asked for. ")
                              : " early. ",
                          sentence);
    // Heads that are named or locked may have been picked with the reported figures in sight.
    if (wasPicked || !request.off.empty() || !request.locked.empty())
        origin.lookedAt = textsOf(infoOf(curve.plan.data().reported()));
    return origin;
}

std::string forecastOf(const PruningPlan& plan, std::optional<double> baseline) {
    const auto& data = *plan.calibration;
    return forecastOf(data, plan.request, budgetOf(data, plan.request), expectedSelection(data, plan.request),
                      baseline);
}

double finestDropOf(const PruningPlan& plan, std::optional<double> baseline) {
    const auto& data = *plan.calibration;
    return finestDropOf(data, budgetOf(data, plan.request), expectedSelection(data, plan.request), baseline);
}

std::optional<Speed> timingOf(const Study& study, const HeadMask& mask) {
    const auto cut = mask.cut();
    std::optional<Speed> speed;
    for (const auto* timed : study.all<SpeedAnalysis>())
        if (timed->subject.mask.cut() == cut && !timed->speeds.empty())
            speed = timed->speeds.front();
    for (const auto* pruning : study.all<PruneAnalysis>())
        for (const auto& point : pruning->curve.points)
            if (point.measured.speed && point.measured.cut == cut)
                speed = point.measured.speed;
    return speed;
}

} // namespace headscope
