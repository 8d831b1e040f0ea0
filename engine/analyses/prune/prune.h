#pragma once

#include "engine/analyses/prune/pruningcurve.h"

namespace headscope {

/// Removes heads, or all that makes a model faster, within a budget, and measures what that costs. It calibrates on the
/// subject's set, and reports on its second or on a part of the first.
class PruneAnalysis : public AnalysisOf<PruneAnalysis> {
public:
    static const AnalysisKind description;

    /// Its plan has the options.
    PruningCurve curve;
    /// In a study, earlier points then keep their weights, and the run lets go of its reporting examples.
    bool isForBrowsing = false;
    /// It decides by the timings of a study's finished run of the same plan, and distils for as many steps.
    bool repeatsStoredRun = false;

    PruneAnalysis() = default;
    explicit PruneAnalysis(PruningCurve planned);

    void fields(Fields& fields) override;
    void prepare() override;
    /// A curve of gates is their command's.
    std::string_view command() const override { return curve.gates ? "" : "prune"; }
    Steps run(Context& context) override;
    Extent extent() const override;
    CsvTable table() const override;
    std::vector<View> views() const override;
    Headline headline() const override { return curve.points.back().measured.headline; }
    std::string summary() const override;
    std::vector<Caveat> caveats() const override {
        return {{curve.points.back().measured.evaluation.labelWarning, true}};
    }
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;
    bool isWorthKeeping() const override { return !curve.points.empty(); }
    bool replaces(const Analysis& earlier) override;
    void resume(const Study& study) override;
    void present(Study& study) const override;

private:
    void declareSpeed(Fields& fields);
    void take(PruneUpdate update, const Context& context);
    void takeLevelsOf(const PruningCurve& earlier);

    /// The distillation of the stored run that is to be repeated, if there is such a run.
    std::optional<int> m_repeatedSteps;
};

/// The options that pruning at each checkpoint has too.
void declareCurve(Fields& fields, PruneRequest& request);
Subject subjectOf(const PruningPlan& plan);
/// Where a point lies in a plot of quality against heads removed.
Chart::Point chartPointOf(const CurvePoint& point, Metric metric);

} // namespace headscope
