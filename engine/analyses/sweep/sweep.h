#pragma once

#include "engine/probe/trials.h"
#include "engine/study/analysis.h"

namespace headscope {

enum class Experiment { HeadOff, SoleSurvivor };

/// A trial for each of some heads, which starts from the subject's mask and is compared with it.
class SweepAnalysis : public AnalysisOf<SweepAnalysis> {
public:
    static const AnalysisKind description;

    Experiment experiment = Experiment::HeadOff;
    /// Empty: the task's main one.
    std::vector<Metric> metrics;
    /// Measures those too that cost nothing more.
    bool addsFreeMetrics = false;
    /// Zero, or more than there are, takes all.
    int sample = 0;
    std::string sliceKey;
    /// Empty: all.
    std::set<HeadId> heads;
    bool onlyEstimates = false;
    /// What the progress and the file of --resume call it. Empty: as its experiment is called.
    std::string name;
    std::map<HeadId, std::shared_ptr<const Evaluation>> trials;
    std::optional<double> estimatedSeconds;

    /// Those of `heads` that are on, and those of them that have no trial.
    std::vector<HeadId> triedHeads() const;
    std::vector<HeadId> missingHeads() const;
    TrialsRequest requestFor(const std::vector<HeadId>& tried) const;
    int examples() const;
    /// Of the heads that are done, on one slice or on all examples.
    HeadEstimates estimates(Metric metric, std::optional<int> slice = {}) const;
    /// Whether a trial of one answers the other, given the same head, metric and slices.
    bool hasSameConditions(const SweepAnalysis& other) const;
    /// As in "sample of 256 in 872 examples".
    std::string basis() const;
    /// As in "ablation: zero; against the original model; beam 4".
    std::string conditions() const;
    /// With those in further columns.
    CsvTable withConditions(CsvTable table) const;
    /// How many changes are significant, before and after correction. Their marks follow the counts.
    std::string significance(Metric metric, std::optional<int> slice, std::string_view rawMark,
                             std::string_view correctedMark) const;
    /// Each head's cost as its layer's sole survivor.
    View survivorView(bool onlyTheBest) const;

    void fields(Fields& fields) override;
    void prepare() override;
    std::string_view command() const override { return experiment == Experiment::HeadOff ? "heads" : "all-but-one"; }
    Steps run(Context& context) override;
    Extent extent() const override;
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override;
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;
    bool isWorthKeeping() const override { return !trials.empty(); }
    bool answers(const Analysis& asked) const override;
    bool replaces(const Analysis& earlier) override;
    void resume(const Study& study) override;
    void present(Study& study) const override;

private:
    bool searches() const { return subject.info().searchesFor(metrics.front()); }
    /// The whole set, which has no index and no name, and then each slice.
    std::vector<std::pair<std::optional<int>, Slice>> parts() const;
};

} // namespace headscope
