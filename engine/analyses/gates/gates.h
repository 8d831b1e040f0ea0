#pragma once

#include "engine/analyses/gates/gatelevels.h"
#include "engine/analyses/prune/pruningcurve.h"

namespace headscope {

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
    /// What the result's weights were called. A study does not keep it.
    std::string weights;

    const GateLevel* result() const { return latest.result ? &*latest.result : nullptr; }
};

/// Learns which heads to keep. It publishes each level as a point of a pruning curve. A level always goes on from its
/// checkpoint, which is how it resumes after a stop, a crash or a restart.
class GateAnalysis : public AnalysisOf<GateAnalysis> {
public:
    static const AnalysisKind description;

    GatePlan plan;
    /// Unset: as suits the model and the kinds.
    std::optional<GateMode> mode;
    /// Otherwise the control is only compared with.
    bool showsControl = false;
    bool skipsControl = false;
    /// A run then ends after each level, which it leaves in `lastLevel` with its weights. The next run goes on.
    bool pausesAfterLevel = false;
    /// In the order of their last starts, so the last is the one that may be running.
    std::vector<GateRun> runs;
    std::vector<GateTarget> pending;
    std::optional<GatesUpdate> lastLevel;

    GateAnalysis() = default;
    explicit GateAnalysis(GatePlan planned);
    /// That which gave a curve's levels.
    explicit GateAnalysis(const PruningCurve& curve);

    /// Null if it has not begun.
    const GateRun* find(const GateTarget& target) const;
    /// Whether the other's runs are of the same settings.
    bool continues(const GateAnalysis& other) const;

    void fields(Fields& fields) override;
    void takeInputs(const Inputs& inputs) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override;
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override;
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;
    bool isWorthKeeping() const override { return !runs.empty(); }
    bool replaces(const Analysis& earlier) override;
    void resume(const Study& study) override;
    /// Its curve does that.
    void present(Study&) const override {}

private:
    void take(GatesUpdate update, Context& context);
    /// The finished ones, without a control that is only compared with.
    std::vector<const GateRun*> levels() const;
    int keptOfGatedKinds(const HeadMask& mask) const;

    /// While levels that compare with it are to come.
    std::optional<HeadMask> m_control;
};

} // namespace headscope
