#include "engine/study/fields.h"

#include <utility>

namespace headscope {

// These serve this file alone, but templates find only what shares their arguments' namespace.

static void transfer(const Archive& archive, PruneRequest& request) {
    transferChoice(archive.field("method"), request.method, {"refit", "michel", "iterative", "random"});
    archive("kinds", request.kinds)("locked", request.locked)("off", request.off)("seeds", request.seeds);
    archive("share", request.share)("step", request.step)("max_drop", request.maxDrop);
    archive("calibration_size", request.calibrationExamples)("evaluation_set", request.evaluation);
    archive("metrics", request.metrics)("decoding", request.decoding);
}

static void transfer(const Archive& archive, PruningPlan& plan) {
    transferSet(archive, plan.calibration, "calibration_set");
    archive("request", plan.request);
}

static void transfer(const Archive& archive, DataSplit& split) {
    archive("calibration", split.calibration)("selection", split.selection)("reporting", split.reporting);
    archive("one_file", split.isOneFile)("description", split.description);
    if (archive.isAtLeast(2))
        archive("forecast", split.forecast);
}

static void transfer(const Archive& archive, RandomControl& control) {
    archive("mean", control.mean)("lowest", control.lowest)("highest", control.highest);
    archive("as_good", control.asGood)("as_bad", control.asBad)("masks", control.masks);
}

static void transfer(const Archive& archive, Footprint& footprint) {
    archive("parameters", footprint.parameters)("file_bytes", footprint.fileBytes)("operations", footprint.operations);
}

static void transfer(const Archive& archive, GateTarget& target) {
    archive("lambda", target.lambda)("keep", target.heads);
}

static void transfer(const Archive& archive, CurvePoint& point) {
    auto& [evaluation, selection, overSeeds, headline] = point.measured;
    if (archive.isAtLeast(2))
        archive("headline", headline);
    archive("evaluation", evaluation)("selection", selection)("over_seeds", overSeeds);
    archive("weights", point.weights)("footprint", point.footprint)("target", point.target);
    archive.require(overSeeds.empty() || overSeeds.size() == evaluation.estimates.size(),
                    "sum up the seeds for each metric");
    if (point.target && point.mask().weights())
        point.trained = point.mask().weights()->overrides;
}

static void transfer(const Archive& archive, TrainingOptions& options) {
    archive("folder", options.folder)("steps", options.steps)("epochs", options.epochs);
    archive("batch_tokens", options.batchTokens)("micro_batch_tokens", options.microBatchTokens);
    archive("learning_rate", options.learningRate)("dropout", options.dropout);
    archive("label_smoothing", options.labelSmoothing)("save_every", options.saveEvery);
    archive("metrics", options.metrics)("decoding", options.decoding);
    transferChoice(archive.field("precision"), options.precision, {"auto", "fp32", "bf16"});
    // A run that was saved has its checkpoint in the folder.
    options.resumes = true;
}

static void transfer(const Archive& archive, GatesRequest& request) {
    transferChoice(archive.field("mode"), request.mode, {"encoder", "all", "frozen"});
    archive("training", request.training)("kinds", request.kinds)("locked", request.locked)("off", request.off);
    archive("relative_rate", request.relativeRate)("gate_learning_rate", request.gateLearningRate);
    auto roles = roleRequestOf(request);
    archive("noise_per_batch", request.drawsPerBatch)("roles", roles);
    request.conllu = roles.conllu;
    archive("evaluation_set", request.evaluation)("held_out", request.heldOutExamples);
}

static void transfer(const Archive& archive, TrainingPoint& point) {
    std::vector kept(point.headsKept.begin(), point.headsKept.end());
    archive("step", point.step)("epoch", point.epoch)("loss", point.loss)("lambda", point.lambda);
    archive("heads_kept", kept)("held_out", point.heldOut);
    archive.require(kept.size() == point.headsKept.size(), "count the heads of each kind");
    std::ranges::copy(kept, point.headsKept.begin());
}

static void transfer(const Archive& archive, GateLevel& level) {
    archive("target", level.target)("evaluation", level.evaluation)("against_control", level.againstControl);
    archive("gated", level.gated)("closed_at", level.closedAt)("roles_before", level.rolesBefore)("roles", level.roles);
    if (archive.isAtLeast(2))
        archive("headline", level.headline);
}

static void transfer(const Archive& archive, GateRun& run) {
    auto& [split, notes, history, openProbability, closed, result] = run.latest;
    archive("target", run.target)("split", split)("notes", notes)("open_probability", openProbability);
    archive("step", history.step)("steps", history.steps)("metric", history.metric)("history", history.points);
    archive("closed", closed)("result", result);
}

static void transfer(const Archive& archive, Timing& timing) {
    archive("median", timing.median)("fastest", timing.fastest)("slowest", timing.slowest);
}

static void transfer(const Archive& archive, CheckpointCurve& curve) {
    archive("folder", curve.folder)("step", curve.step)("epoch", curve.epoch)("checkpoints", curve.checkpoints);
    archive("split", curve.split)("layout", curve.layout)("importance", curve.importance)("heads", curve.heads);
    archive("points", curve.points);
    archive.require(!curve.points.empty(), "have a point");
}

void transfer(const Archive& archive, PruningData& data) {
    transferSet(archive, data.calibration, "calibration_set");
    archive("evaluation_set", data.evaluation)("calibration_size", data.examples);
}

void transfer(const Archive& archive, PruningCurve& curve) {
    bool isFinished = curve.status == PruningCurve::Status::Finished;
    archive("plan", curve.plan)("finished", isFinished)("split", curve.split)("points", curve.points);
    archive("gates", curve.gates);
    curve.status = isFinished ? PruningCurve::Status::Finished : PruningCurve::Status::Stopped;
    const auto isWhole = [&curve](const CurvePoint& point) {
        const auto isMeasured = [&point](Metric metric) { return point.estimate(metric) != nullptr; };
        return std::ranges::all_of(curve.plan.request.metrics, isMeasured) && (!point.target || curve.gates) &&
               (!curve.gates || point.target || point.weights.empty());
    };
    archive.require(!curve.points.empty() && std::ranges::all_of(curve.points, isWhole), "have the points of its plan");
}

void transfer(const Archive& archive, SavedSpeed& saved) {
    auto& speed = saved.speed;
    archive("off", saved.off)("batch_size", speed.batchSize)("asked_length", saved.length)("length", speed.length);
    archive("pruned", speed.pruned)("original", speed.original)("speed_up", speed.speedUp);
    archive("footprint", speed.footprint);
}

void transfer(const Archive& archive, SavedGates& gates) {
    archive("plan", gates.plan.curve)("request", gates.plan.request)("targets", gates.plan.targets)("runs", gates.runs);
}

void transfer(const Archive& archive, SavedDynamics& dynamics) {
    // The run may be of another model than the study's.
    const auto* layout = std::exchange(archive.context().layout, nullptr);
    auto& request = dynamics.request;
    archive("run", request.run)("every", request.stride)("open", request.open)("evaluation", request.evaluation);
    archive("pruning", request.pruning)("curves", dynamics.curves);
    archive.context().layout = layout;
}

} // namespace headscope
