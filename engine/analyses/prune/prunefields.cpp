#include "engine/analyses/prune/prunefields.h"

#include "engine/analyses/prune/prune.h"
#include "engine/analyses/roles/roles.h"
#include "engine/analyses/speed/speed.h"

namespace headscope {

// These serve this file alone, but templates find only what shares their arguments' namespace.

static void transfer(const Archive& archive, RandomControl& control) {
    archive("mean", control.mean)("lowest", control.lowest)("highest", control.highest);
    archive("as_good", control.asGood)("as_bad", control.asBad)("masks", control.masks);
}

static void transfer(const Archive& archive, PrunedPart& part) {
    transferChoice(archive, part, {"heads", "units", "layers"});
}

static void transfer(const Archive& archive, DistilRecord& record) {
    archive("steps", record.steps)("best_step", record.bestStep);
    archive("divergence_before", record.divergenceBefore)("divergence", record.divergence);
}

static void transfer(const Archive& archive, CurvePoint& point) {
    auto& [evaluation, selection, overSeeds, headline, cut, speed, distillation] = point.measured;
    if (archive.isAtLeast(2))
        archive("headline", headline);
    if (archive.mayHave("cut"))
        archive("cut", cut)("speed", speed)("distillation", distillation);
    archive("evaluation", evaluation)("selection", selection)("over_seeds", overSeeds);
    archive("weights", point.weights)("footprint", point.footprint)("target", point.target);
    archive.require(overSeeds.empty() || overSeeds.size() == evaluation.estimates.size(),
                    "sum up the seeds for each metric");
    cut.heads = point.mask().offHeads();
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

void transfer(const Archive& archive, PruneRequest& request) {
    transferChoice(archive.field("method"), request.method, {"refit", "michel", "iterative", "random"});
    archive("kinds", request.kinds)("locked", request.locked)("off", request.off)("seeds", request.seeds);
    archive("share", request.share)("step", request.step)("max_drop", request.maxDrop);
    archive("calibration_size", request.calibrationExamples)("evaluation_set", request.evaluation);
    archive("metrics", request.metrics)("decoding", request.decoding);
    if (!archive.mayHave("speed_up"))
        return;
    archive("speed_up", request.speedUp)("parts", request.parts)("by_operations", request.countsOperations);
    transferChoice(archive.field("shapes"), request.shapes, {"any", "stock", "gguf"});
    archive("batch_size", request.timed.batchSize)("length", request.timed.length);
    archive("distil_minutes", request.distil.minutes)("distil_steps", request.distil.steps);
}

void transfer(const Archive& archive, PruningPlan& plan) {
    transferSet(archive, plan.calibration, "calibration_set");
    archive("request", plan.request);
}

void transfer(const Archive& archive, DataSplit& split) {
    archive("calibration", split.calibration)("selection", split.selection)("reporting", split.reporting);
    archive("one_file", split.isOneFile)("description", split.description);
    if (archive.isAtLeast(2))
        archive("forecast", split.forecast);
}

void transfer(const Archive& archive, GateTarget& target) {
    archive("lambda", target.lambda)("keep", target.heads);
}

void transfer(const Archive& archive, GatesRequest& request) {
    transferChoice(archive.field("mode"), request.mode, {"encoder", "all", "frozen"});
    archive("training", request.training)("kinds", request.kinds)("locked", request.locked)("off", request.off);
    archive("relative_rate", request.relativeRate)("gate_learning_rate", request.gateLearningRate);
    RoleRequest roles{.conllu = request.conllu, .sentences = GatesRequest::roleSentences};
    archive("noise_per_batch", request.drawsPerBatch)("roles", roles);
    request.conllu = roles.conllu;
    archive("evaluation_set", request.evaluation)("held_out", request.heldOutExamples);
    if (archive.mayHave("from_refit"))
        archive("from_refit", request.startsFromRefit)("distil", request.distils);
}

void PruneAnalysis::transfer(const Archive& archive) {
    // Applying an earlier point fits its weights again.
    for (auto& point : curve.points)
        if (!curve.gates && &point != &curve.points.back() && !archive.context().study->editOf(point.mask()))
            point.dropWeights();
    archive("plan", curve.plan)("finished", curve.isFinished)("split", curve.split)("points",
                                                                                    curve.points)("gates", curve.gates);
    if (archive.mayHave("timings"))
        archive("timings", curve.timings);
    const auto isWhole = [this](const CurvePoint& point) {
        const auto isMeasured = [&point](Metric metric) { return point.estimate(metric) != nullptr; };
        return std::ranges::all_of(curve.plan.request.metrics, isMeasured) && (!point.target || curve.gates) &&
               (!curve.gates || point.target || point.weights.empty());
    };
    archive.require(!curve.points.empty() && std::ranges::all_of(curve.points, isWhole), "have the points of its plan");
    // Every curve that is read starts as a copy of the same unasked one.
    curve.id = PruningCurve::nextId();
    *this = PruneAnalysis(curve);
}

} // namespace headscope
