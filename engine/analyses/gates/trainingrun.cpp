#include "engine/analyses/gates/trainingrun.h"

#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {
namespace {

std::optional<double> lossOf(const TrainingPoint& point) {
    return point.step > 0 ? std::optional(point.loss) : std::nullopt;
}

} // namespace

void declareTraining(Fields& fields, TrainingOptions& training, const TrainingDefaults& defaults) {
    // The folder of a run that has ended would not take another.
    fields.path("--out", training.folder, "A new folder for the run's checkpoints and models", Field::Kind::Folder)
        .required()
        .get = [] { return Texts{"gates-run"}; };
    fields.flag("--resume", training.resumes, "Go on from the checkpoint in --out, if there is one");
    fields.count("--steps", training.steps, concat("Updates to train for (default: ", defaults.length, ")"), 1,
                 10'000'000);
    fields.count("--epochs", training.epochs, "Or passes over the data", 1, 100'000);
    fields.count("--batch-tokens", training.batchTokens,
                 concat("Tokens for each update, over all ranks (default: ", defaults.batchTokens, ")"), 1);
    fields.count("--micro-batch-tokens", training.microBatchTokens,
                 "Tokens for each pass, whose gradients add up (default: as many as fit)");
    fields.number("--learning-rate", training.learningRate,
                  concat("Adam's peak rate (default: ", defaults.learningRate, ")"));
    fields.number("--dropout", training.dropout,
                  concat("On embeddings and on each branch's output (default: ", defaults.dropout, ")"));
    fields.number("--label-smoothing", training.labelSmoothing,
                  "Of the loss (default: 0.1 for translation, and otherwise 0)");
    fields.choice(
        "--precision", training.precision, {{"fp32", TrainingPrecision::Fp32}, {"bf16", TrainingPrecision::Mixed}},
        "Of training's matrix products (default: bf16 on CUDA, fp32 on the CPU); figures are measured in fp32");
    fields.count("--save-every", training.saveEvery, "Save after every N steps, besides every five minutes");
    fields.metrics("--metrics", training.metrics,
                   "What to measure on the held-out set (default: the task's main ones)");
}

std::vector<std::string> HistoryLog::newLines(const TrainingHistory& history, bool hasGates) {
    std::vector<std::string> lines;
    for (const auto& point : history.points) {
        if (!point.heldOut || point.step <= m_lastStep)
            continue;
        m_lastStep = point.step;
        auto& line =
            lines.emplace_back(fmt::format("Step {} of {}, epoch {:.3g}: ", point.step, history.steps, point.epoch));
        if (const auto loss = lossOf(point))
            line += fmt::format("loss {:.3f}, ", *loss);
        for (const auto kind : attentionKinds)
            if (const auto index = static_cast<int>(kind); hasGates && history.points.front().headsKept.at(index) > 0)
                line += fmt::format("{} {} heads, ", point.headsKept.at(index), kindName(kind));
        line += fmt::format("{} {:.{}f} on {}the held-out set", metricTitle(history.metric), *point.heldOut,
                            metricDecimals(history.metric), hasGates ? "a sample of " : "");
    }
    return lines;
}

OrderedJson toJson(const TrainingHistory& history, bool hasGates) {
    auto points = OrderedJson::array();
    for (const auto& point : history.points) {
        auto& json = points.emplace_back(OrderedJson{{"step", point.step},
                                                     {"epoch", point.epoch},
                                                     {"loss", valueOrNull(lossOf(point))},
                                                     {"held_out", valueOrNull(point.heldOut)}});
        if (!hasGates)
            continue;
        json["lambda"] = point.lambda;
        for (const auto kind : attentionKinds)
            json["heads_kept"][std::string(kindName(kind))] = point.headsKept.at(static_cast<int>(kind));
    }
    return points;
}

CsvRow withPointColumns(CsvRow row) {
    row.insert(row.end(), {"step", "epoch", "loss", "held_out", "lambda", "enc_heads", "dec_heads", "cross_heads"});
    return row;
}

CsvRow withPoint(CsvRow row, const TrainingPoint& point) {
    row.insert(row.end(), {point.step, point.epoch, lossOf(point), point.heldOut, point.lambda});
    row.insert(row.end(), point.headsKept.begin(), point.headsKept.end());
    return row;
}

} // namespace headscope
