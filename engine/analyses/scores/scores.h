#pragma once

#include "engine/core/headscores.h"
#include "engine/study/analysis.h"

namespace headscope {

/// Importance, relevance or confidence of every head.
class ScoreAnalysis : public AnalysisOf<ScoreAnalysis> {
public:
    static const AnalysisKind description;

    /// Its mask is the subject's.
    ScoreRequest request;
    bool isRaw = false;
    /// Scores each of these slices too.
    std::string sliceKey;
    std::optional<ScoreMap> map;
    std::vector<ScoreAnalysis> slices;

    void fields(Fields& fields) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override;
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override;
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;
    bool answers(const Analysis& asked) const override;
    bool replaces(const Analysis& earlier) override;
    void present(Study& study) const override;

private:
    const HeadScores& shown() const { return isRaw ? map->raw : map->scaled; }
    /// So that its command is the same before a study is saved and after.
    void nameSampleAsUsed();
    bool scoresTheSame(const ScoreAnalysis& other) const;
};

/// What its values are, as in "mean largest weight".
std::string scaleTitle(const ScoreMap& map, bool isRaw);

} // namespace headscope
