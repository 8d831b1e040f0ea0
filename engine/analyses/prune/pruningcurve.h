#pragma once

#include "engine/study/study.h"
#include "engine/train/gaterequest.h"

namespace headscope {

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
    /// Against the original model. Unset unless its search timed it.
    std::optional<double> speedUp() const;
    /// Distilled weights have no other store, and would take long to make again.
    bool canDropWeights() const { return !measured.distillation; }
    void dropWeights() { measured.evaluation.mask = mask().withOriginalWeights(); }
    /// These two are null if the metric was not measured; the second also for any method but the random control.
    const Estimate* estimate(Metric metric) const;
    const RandomControl* overSeeds(Metric metric) const;
};

/// One method's run on some kinds of attention.
struct PruningCurve {
    PruningPlan plan;
    bool isFinished = false;
    DataSplit split;
    /// The original model first.
    std::vector<CurvePoint> points;
    /// Set if gates gave the points. The plan then has their data, kinds and locks, and its method means nothing.
    std::optional<GatesRequest> gates;
    /// As PruneRequest takes them, up to the last point.
    std::vector<double> timings;
    /// Its copies share it, and a later curve has a larger one.
    int id = nextId();

    static int nextId();
    const HeadLayout& layout() const { return infoOf(plan.calibration).layout; }
    /// As in "refit", "gates" or "gates only".
    std::string methodTitle() const;
    /// As in "refit, encoder, 3 locked".
    std::string title() const;
    /// Of the heads of its kinds.
    double shareOf(const CurvePoint& point) const;

    /// None for gates.
    std::optional<PruneMethod> method() const { return gates ? std::nullopt : std::optional(plan.request.method); }
    /// Whether it is another run of the same method and kinds, on the same data and search.
    bool repeats(const PruningCurve& other) const;
    /// Whether it has these options and this data.
    bool follows(const PruningPlan& other) const;
    /// Whether its last point is as fast as was asked for.
    bool reachesSpeed() const;
    /// Whether it is a stopped run of just this plan.
    bool isResumedBy(const PruningPlan& next) const;
    /// What goes on from its last whole step.
    PruneRequest resumingRequest() const;
};

/// A point, by its curve's id and its index there.
struct CurvePlace {
    int curve = 0;
    int point = 0;
    bool operator==(const CurvePlace&) const = default;
};

/// As in "encoder + cross"; empty for all.
std::string kindsTitle(const std::set<AttentionKind>& kinds);

} // namespace headscope
