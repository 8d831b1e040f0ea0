#pragma once

#include "engine/analyses/contrasts/contrasttokens.h"
#include "engine/analyses/evaluate/evaluate.h"
#include "engine/analyses/sentences/sentences.h"

namespace headscope {

/// Each prompt contrast's tokens, and its logit difference.
class ContrastAnalysis : public AnalysisOf<ContrastAnalysis> {
public:
    static const AnalysisKind description;

    std::vector<ContrastTokens> tokens;
    SentenceAnalysis rows;
    ImpactAnalysis impact;

    void fields(Fields&) override {}
    void prepare() override { tokens = contrastTokensOf(subject.set); }
    Steps run(Context& context) override;
    Extent extent() const override { return impact.extent(); }
    CsvTable table() const override;
    nlohmann::ordered_json json() const override;
    std::string text() const override;
};

} // namespace headscope
