#pragma once

#include "engine/circuit/promptchoice.h"
#include "engine/study/analysis.h"

namespace headscope {

/// What the stream would say at one position, if the model ended there.
struct LensReading {
    std::string top;
    double topProbability = 0;
    double difference = 0;
    /// The right answer's, from 1.
    int rank = 0;
};

/// The logit lens (nostalgebraist 2020) on one prompt.
class LensAnalysis : public AnalysisOf<LensAnalysis> {
public:
    static const AnalysisKind description;

    PromptChoice prompts;
    /// From 1.
    int example = 1;
    int positions = 32;
    PromptFacts facts;
    /// The positions that are read, and the answer's place among them.
    int firstPosition = 0;
    Texts tokens;
    int answerColumn = 0;
    /// After no layer, after one, and so on; then by position.
    std::vector<std::vector<LensReading>> readings;
    int depths = 1;

    void fields(Fields& fields) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override { return {std::ssize(readings), depths, "depths"}; }
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override { return {{facts.warning, true}}; }
    void transfer(const Archive& archive) override;
};

} // namespace headscope
