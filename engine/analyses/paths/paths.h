#pragma once

#include "engine/circuit/promptchoice.h"
#include "engine/study/analysis.h"

namespace headscope {

/// The mean of one figure over prompts.
struct PromptMean {
    double sum = 0;
    double squares = 0;
    int prompts = 0;

    void add(const std::vector<float>& values);
    double mean() const { return sum / prompts; }
    std::optional<double> standardError() const;
};

/// Path patching (Wang et al. 2022) to some receivers, from each sender alone and from all together.
class PathAnalysis : public AnalysisOf<PathAnalysis> {
public:
    static const AnalysisKind description;

    PromptChoice prompts{.use = PromptChoice::Use::Patching, .sample = 32};
    /// As --off spells heads. Empty: all that can reach a receiver.
    std::string from;
    std::string to = "logits";
    bool holdsFeedForwards = false;
    PromptFacts facts;
    std::map<HeadId, PromptMean> alone;
    PromptMean together;
    /// The logit difference with nothing patched.
    PromptMean clean;

    void fields(Fields& fields) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override;
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override { return {{facts.warning, true}}; }
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;

private:
    /// Throws InputError if one of those named cannot reach a receiver.
    HeadMask senders() const;
    HeadScores effects() const;
};

} // namespace headscope
