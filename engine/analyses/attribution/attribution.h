#pragma once

#include "engine/study/analysis.h"

namespace headscope {

/// What each part of a model adds directly to the right answer's logit less the wrong one's.
struct LogitParts {
    HeadScores heads;
    /// By their names in JSON and CSV: the other parts, and the `logit_difference` that all add up to.
    std::map<std::string, double> rest;
    /// These are means over the prompts that are done.
    int done = 0;
    int total = 1;
};

/// Direct logit attribution (Elhage et al. 2021), for a causal language model's prompt contrasts.
class AttributionAnalysis : public AnalysisOf<AttributionAnalysis> {
public:
    static const AnalysisKind description;

    int sample = 0;
    LogitParts parts;

    void fields(Fields& fields) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override { return {parts.done, parts.total, "prompts"}; }
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;
};

} // namespace headscope
