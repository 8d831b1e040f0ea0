#pragma once

#include "engine/analyses/sweep/sweep.h"
#include "engine/core/heldout.h"

namespace headscope {

/// Each layer's best sole survivor, and its cost on a set that did not choose it.
class AllButOneAnalysis : public AnalysisOf<AllButOneAnalysis> {
public:
    static const AnalysisKind description;

    /// At most one each. Empty: each set's main one, and for the choice that of `metrics`.
    std::vector<Metric> metrics;
    std::vector<Metric> choiceMetrics;
    SweepAnalysis choice;
    /// On the second set, once the choice is complete.
    std::optional<SweepAnalysis> test;

    std::vector<HeadId> survivors() const;
    Metric testMetric() const;

    void fields(Fields& fields) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override;
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override;
    nlohmann::ordered_json json() const override;
    bool answers(const Analysis& asked) const override;
    void resume(const Study& study) override;

private:
    void planTest();
    bool isHeldOut() const;

    /// What the ablation draws on.
    TextSet m_referenceTexts;
};

} // namespace headscope
