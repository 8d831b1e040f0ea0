#pragma once

#include "engine/circuit/promptchoice.h"
#include "engine/study/analysis.h"

namespace headscope {

/// What each part of a model adds directly to the right answer's logit less the wrong one's.
struct LogitParts {
    HeadScores heads;
    /// By their names in JSON and CSV: the other parts, and the `logit_difference` that all add up to.
    std::map<std::string, double> rest;
};

/// Direct logit attribution (Elhage et al. 2021).
class AttributionAnalysis : public AnalysisOf<AttributionAnalysis> {
public:
    static const AnalysisKind description;

    PromptChoice prompts;
    PromptFacts facts;
    /// Means over the prompts that are done.
    LogitParts parts;
    int done = 0;

    void fields(Fields& fields) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override { return {done, std::max(1, facts.count), "prompts"}; }
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override { return {{facts.warning, true}}; }
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;
};

} // namespace headscope
