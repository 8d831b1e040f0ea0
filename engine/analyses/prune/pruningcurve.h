#pragma once

#include "engine/analyses/gates/gatelevels.h"
#include "engine/core/speed.h"
#include "engine/core/workspaceinfo.h"

namespace headscope {

using WorkspaceHandle = std::shared_ptr<Workspace>;

/// The examples of a pruning run.
struct PruningData {
    WorkspaceHandle calibration;
    /// Null: the engine splits the calibration set.
    WorkspaceHandle evaluation;
    /// As PruneRequest::calibrationExamples.
    int examples = 0;

    /// The open set that the figures come from, or from a part of.
    const WorkspaceHandle& reported() const { return evaluation ? evaluation : calibration; }
    bool operator==(const PruningData&) const = default;
};

struct PruningPlan {
    WorkspaceHandle calibration;
    PruneRequest request;

    PruningData data() const { return {calibration, request.evaluation, request.calibrationExamples}; }
};

struct CurvePoint {
    /// Its mask loses its weights when they are let go.
    PrunePoint measured;
    /// What they were called. Empty: the original weights.
    std::string weights;
    Footprint footprint;
    /// Set if it is a level of a gates run.
    std::optional<GateTarget> target;
    /// Tells a level's weights from all others, also once the point has let them go.
    std::weak_ptr<const Overrides> trained;

    bool isOriginal() const { return mask().count() == 0 && weights.empty(); }
    const HeadMask& mask() const { return measured.mask(); }
    /// These two are null if the metric was not measured; the second also for any method but the random control.
    const Estimate* estimate(Metric metric) const;
    const RandomControl* overSeeds(Metric metric) const;
};

/// One method's run on some kinds of attention.
struct PruningCurve {
    enum class Status { Running, Finished, Stopped };

    int id = 0;
    PruningPlan plan;
    Status status = Status::Running;
    DataSplit split;
    /// The original model first.
    std::vector<CurvePoint> points;
    /// Set if gates gave the points. The plan then has their data, kinds and locks, and its method means nothing.
    std::optional<GatesRequest> gates;

    /// None for gates.
    std::optional<PruneMethod> method() const { return gates ? std::nullopt : std::optional(plan.request.method); }
    /// Whether it is another run of the same method and kinds, on the same data and search.
    bool repeats(const PruningCurve& other) const;
    /// Whether it is a stopped run of just this plan.
    bool isResumedBy(const PruningPlan& next) const;
    /// Goes back to the last whole step, and runs again. Returns the request that goes on from there.
    PruneRequest resume(const HeadLayout& layout);
};

/// Levels of pruning by gates that share their data, their settings and a folder.
struct GatePlan {
    /// The data, and what the pruning curve is to say.
    PruningPlan curve;
    GatesRequest request;
    /// A control comes first.
    std::vector<GateTarget> targets;
};

/// One level, as far as it has come.
struct GateRun {
    GateTarget target;
    /// It holds no weights: those are the pruning curve's.
    GatesUpdate latest;

    const GateLevel* result() const { return latest.result ? &*latest.result : nullptr; }
};

/// The examples' mean tokens. What heads cost depends on the length, so savings and timings are for the data's own.
int typicalLength(const WorkspaceInfo& info);

/// A point, by its curve's id and its index there.
struct CurvePlace {
    int curve = 0;
    int point = 0;
    bool operator==(const CurvePlace&) const = default;
};

} // namespace headscope
