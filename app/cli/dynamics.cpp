#include "app/cli/engine.h"
#include "app/cli/figures.h"
#include "engine/analyses/dynamics/dynamicsjob.h"
#include "engine/train/training.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

double shareOf(const Evaluation& point, const CheckpointCurve& curve) {
    return static_cast<double>(point.mask.count()) / std::max(1, curve.heads);
}

std::string denseText(const CheckpointCurve& curve) {
    const auto& dense = curve.points.front().estimates.front();
    return fmt::format("{:.{}f}", dense.value, metricDecimals(dense.metric));
}

Json toJson(const CheckpointCurve& curve) {
    Json json{{"folder", curve.folder.string()},
              {"step", curve.step},
              {"epoch", valueOrNull(curve.epoch)},
              {"importance", cli::toJson(curve.importance, curve.layout)}};
    for (const auto& point : curve.points) {
        auto& entry = json["curve"].emplace_back(Json{{"heads_removed", point.mask.count()},
                                                      {"share", shareOf(point, curve)},
                                                      {"relative", valueOrNull(relativeScore(point.estimates.front()))},
                                                      {"removed", namesOf(point.mask)}});
        addEstimates(entry, point.estimates, true);
    }
    return json;
}

std::string toTable(const std::vector<CheckpointCurve>& curves) {
    const auto& last = curves.back();
    const auto metric = metricTitle(last.points.front().estimates.front().metric);
    auto text = fmt::format("Each checkpoint's dense {}, and the share of it that is left once heads are removed\n"
                            "{:<12} {:>9}",
                            metric, "", "dense");
    for (const auto& point : std::span(last.points).subspan(1))
        text += fmt::format(" {:>5.0f}%", 100 * shareOf(point, last));
    for (const auto& curve : curves) {
        text += fmt::format("\n{:<12} {:>9}", curve.title(), denseText(curve));
        for (const auto& point : std::span(curve.points).subspan(1)) {
            const auto relative = relativeScore(point.estimates.front());
            text += fmt::format(" {:>6}", relative ? fmt::format("{:.2f}", *relative) : "n/a");
        }
    }
    return text + "\n\n" + last.split + '\n';
}

Report run(const Arguments& arguments, DynamicsRequest request) {
    request.open = arguments.open;
    request.evaluation = secondSetRequest(arguments);
    request.pruning.metrics = arguments.metrics;
    request.pruning.decoding = arguments.decoding;
    checkOutputFile(arguments.csv, arguments, {});
    Engine engine(arguments);
    std::vector<CheckpointCurve> curves;
    CsvTable table{withEstimateColumns({"step", "epoch", "heads_removed", "share", "relative"})};
    const auto keep = [&](CheckpointCurve curve) {
        engine.note(fmt::format("{} of {}: {}, dense {}", curves.size() + 1, curve.checkpoints, curve.title(),
                                denseText(curve)));
        for (const auto& point : curve.points)
            for (const auto& estimate : point.estimates)
                table.push_back(withEstimate({static_cast<int>(curve.step), curve.epoch, point.mask.count(),
                                              shareOf(point, curve), relativeScore(estimate)},
                                             estimate));
        curves.push_back(std::move(curve));
    };
    engine.follow<CheckpointCurve>(keep, &Session::traceDynamics, request);
    saveCsv(arguments, table);
    Json json{{"heads", curves.back().heads}, {"examples", curves.back().points.front().total}};
    for (const auto& curve : curves)
        json["checkpoints"].push_back(toJson(curve));
    json["seconds"] = engine.seconds();
    return {json, toTable(curves)};
}

Action declare(Options& options) {
    const auto request = std::make_shared<DynamicsRequest>();
    auto& pruning = request->pruning;
    options.path("--run", request->run, "A folder of checkpoint-N folders, from train or a Transformers Trainer");
    options.require("--run");
    options.number("--every", request->stride, "Take every Nth checkpoint, counting back from the last", {1});
    options.reading();
    options.startToken();
    options.machine();
    options.data();
    options.evalData();
    options.share("--remove", pruning.share, "Where each curve ends (default 90%)");
    options.share("--step", pruning.step, "The share between two points of a curve (default 10%)");
    options.kinds(pruning.kinds, "Prune only these kinds of attention, as in enc,cross");
    options.number("--calibration-size", pruning.calibrationExamples,
                   "Rank the heads on N examples of --data (default: 32,000 tokens' worth)", {1});
    options.metrics("--metrics", "What to measure, the table's metric first (default: the task's main ones)");
    options.decoding();
    options.bleuTokenizer();
    options.csv("Also write the curves as CSV");
    return [request](const Arguments& arguments) { return run(arguments, *request); };
}

} // namespace

Command dynamicsCommand() {
    return {"dynamics", "Repeat the pruning curve at each checkpoint of a training run",
            "--run my-run --data val.en --ref val.de --eval-data test.en --eval-ref test.de", declare};
}

} // namespace headscope::cli
