#include "engine/analyses/dynamics/dynamics.h"

#include "engine/analyses/prune/prune.h"
#include "engine/analyses/prune/prunefields.h"
#include "engine/study/context.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {
namespace {

std::string denseText(const CheckpointCurve& curve) {
    const auto& dense = curve.points.front().estimates.front();
    return fmt::format("{:.{}f}", dense.value, metricDecimals(dense.metric));
}

OrderedJson checkpointJson(const CheckpointCurve& curve) {
    OrderedJson json{{"folder", curve.folder.string()},
                     {"step", curve.step},
                     {"epoch", valueOrNull(curve.epoch)},
                     {"importance", toJson(curve.importance, curve.layout)}};
    for (const auto& point : curve.points) {
        auto& entry =
            json["curve"].emplace_back(OrderedJson{{"heads_removed", point.mask.count()},
                                                   {"share", curve.shareOf(point)},
                                                   {"relative", valueOrNull(relativeScore(point.estimates.front()))},
                                                   {"removed", namesOf(point.mask)}});
        addEstimates(entry, point.estimates, true);
    }
    return json;
}

} // namespace

static void transfer(const Archive& archive, CheckpointCurve& curve) {
    archive("folder", curve.folder)("step", curve.step)("epoch", curve.epoch)("checkpoints", curve.checkpoints);
    archive("split", curve.split)("layout", curve.layout)("importance", curve.importance)("heads", curve.heads);
    archive("points", curve.points);
    archive.require(!curve.points.empty(), "have a point");
}

const AnalysisKind DynamicsAnalysis::description{
    .command = "dynamics",
    .title = "Dynamics",
    .summary = "Repeat the pruning curve at each checkpoint of a training run",
    .example = "--run my-run --data val.en --ref val.de --eval-data test.en --eval-ref test.de",
    .key = "dynamics",
    .needs = {.model = Needs::Use::None, .ablation = false, .secondSet = true, .decoding = true},
    .isSingle = true};

void DynamicsAnalysis::fields(Fields& fields) {
    fields
        .path("--run", request.run, "A folder of checkpoint-N folders, from train or a Transformers Trainer",
              Field::Kind::Folder)
        .required()
        .inWindow("Run");
    fields.count("--every", request.stride, "Take every Nth checkpoint, counting back from the last")
        .inWindow("One checkpoint in");
    fields.share("--remove", request.pruning.share, "Where each curve ends");
    declareCurve(fields, request.pruning);
}

Inputs DynamicsAnalysis::inputs() const {
    Inputs inputs{.open = request.open, .decoding = request.pruning.decoding};
    inputs.setSecondSet(request.evaluation);
    return inputs;
}

void DynamicsAnalysis::takeInputs(const Inputs& inputs) {
    request.open = inputs.open;
    request.evaluation = inputs.secondSet();
    request.pruning.decoding = inputs.decoding;
}

Steps DynamicsAnalysis::run(Context& context) {
    return context.follow(createDynamicsJob, context.pace(), request, [this, &context](CheckpointCurve curve) {
        context.note(fmt::format("{} of {}: {}, dense {}", curves.size() + 1, curve.checkpoints, curve.title(),
                                 denseText(curve)));
        curves.push_back(std::move(curve));
    });
}

CsvTable DynamicsAnalysis::table() const {
    CsvTable table{withEstimateColumns({"step", "epoch", "heads_removed", "share", "relative"})};
    for (const auto& curve : curves)
        for (const auto& point : curve.points)
            for (const auto& estimate : point.estimates)
                table.push_back(withEstimate(
                    {curve.step, curve.epoch, point.mask.count(), curve.shareOf(point), relativeScore(estimate)},
                    estimate));
    return table;
}

std::vector<View> DynamicsAnalysis::views() const {
    const auto& last = curves.back();
    const auto metric = metricTitle(last.points.front().estimates.front().metric);
    Chart chart{"% of the heads removed", concat("% of the unpruned ", metric)};
    CsvTable table{{"", "dense"}};
    for (const auto& point : last.points | std::views::drop(1))
        table.front().emplace_back(fmt::format("{:.0f}%", 100 * last.shareOf(point)));
    for (const auto& curve : curves) {
        auto& series = chart.series.emplace_back(Chart::Series{curve.title()});
        auto& row = table.emplace_back(CsvRow{curve.title(), denseText(curve)});
        for (const auto& point : curve.points) {
            const auto relative = relativeScore(point.estimates.front());
            if (relative)
                series.points.push_back({100 * curve.shareOf(point), 100 * *relative});
            if (&point != curve.points.data())
                row.emplace_back(relative ? fmt::format("{:.2f}", *relative) : "n/a");
        }
    }
    return {{"Pruning curves through training", chart},
            {concat("Each checkpoint's unpruned ", metric, ", and the share of it that is left once heads are removed"),
             table}};
}

OrderedJson DynamicsAnalysis::json() const {
    OrderedJson json{{"heads", curves.back().heads}, {"examples", curves.back().points.front().total}};
    for (const auto& curve : curves)
        json["checkpoints"].push_back(checkpointJson(curve));
    return json;
}

void DynamicsAnalysis::transfer(const Archive& archive) {
    // The run may be of another model than the study's.
    const auto* layout = std::exchange(archive.context().layout, nullptr);
    archive("run", request.run)("every", request.stride)("open", request.open)("evaluation", request.evaluation);
    archive("pruning", request.pruning)("curves", curves);
    archive.context().layout = layout;
}

bool DynamicsAnalysis::answers(const Analysis& asked) const {
    const auto dataOf = [](const DynamicsRequest& own) {
        return std::tie(own.open.data, own.open.prefix, own.open.seed, own.open.maxLength, own.open.modelOptions,
                        own.evaluation.data, own.evaluation.prefix, own.pruning.decoding);
    };
    return dataOf(request) == dataOf(same(asked).request) && Analysis::answers(asked);
}

} // namespace headscope
