#pragma once

#include "engine/analyses/generate/replyjob.h"
#include "engine/study/analysis.h"

namespace headscope {

/// What a causal language model says to one text, with all its heads and under the mask.
class GenerateAnalysis : public AnalysisOf<GenerateAnalysis> {
public:
    static const AnalysisKind description;

    std::string prompt;
    std::vector<std::string> turns;
    ChatOptions chat;
    std::optional<std::string> corrupted;
    /// Any of the settings asks for it too.
    bool samples = false;
    Sampling sampling;
    int draw = 0;
    /// With no head off, they are the same.
    Reply before;
    Reply after;

    /// The masked model's reply has all of the original's, and its own.
    const std::vector<std::string>& notes() const { return after.notes.empty() ? before.notes : after.notes; }

    void fields(Fields& fields) override;
    void takeInputs(const Inputs& inputs) override;
    void prepare() override;
    void resume(const Study& study) override;
    Steps run(Context& context) override;
    Extent extent() const override;
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override;
    nlohmann::ordered_json json() const override;
    std::string text() const override;

private:
    bool isSampled() const { return samples || sampling.temperature || sampling.topK >= 0 || sampling.topP; }
};

} // namespace headscope
