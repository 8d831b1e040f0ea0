#pragma once

#include "engine/study/analysis.h"

namespace headscope {

/// One figure or phrase about a head.
struct HeadFact {
    std::string name;
    std::optional<double> value;
    /// What it rests on, or why there is no value.
    std::string remark;
};

/// Where one head looks on a test set.
struct HeadHabits {
    std::vector<HeadFact> facts;
    Bars distances;
    Bars peaks;
    Bars queryTokens;
    Bars keyTokens;
    /// Those that excite it most, and some from each lower fifth.
    Excerpts excerpts;
};

/// All that Headscope can find out about one head of the original model.
class HeadPageAnalysis : public AnalysisOf<HeadPageAnalysis> {
public:
    static const AnalysisKind description;

    /// One.
    std::set<HeadId> heads;
    int sample = 256;
    /// Empty: the task's main one.
    std::vector<Metric> metrics;
    /// Goes into the study, as the head's.
    std::optional<std::string> note;

    std::shared_ptr<const HeadHabits> habits;
    /// From ablation and from the other analyses.
    std::vector<HeadFact> findings;
    std::vector<Edge> edges;
    int edgePrompts = 0;
    int stagesDone = 0;

    HeadId head() const { return *heads.begin(); }

    void fields(Fields& fields) override;
    void takeInputs(const Inputs& inputs) override;
    void prepare() override;
    void resume(const Study& study) override;
    Steps run(Context& context) override;
    Extent extent() const override;
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;
    bool answers(const Analysis& asked) const override;
    void present(Study& study) const override;

private:
    Steps measureEffect(Context& context);
    /// Takes the part from those that are known, or else runs it. Null, with a finding that says why, if it cannot be
    /// asked.
    Steps obtain(std::shared_ptr<Analysis>& part, const char* name, Context& context);
    std::vector<HeadFact> allFacts() const;

    /// The study's results for all heads, which need not be computed again.
    std::vector<std::shared_ptr<const Analysis>> m_known;
};

} // namespace headscope
