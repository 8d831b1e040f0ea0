#pragma once

#include "engine/analyses/sentences/sentencequery.h"
#include "engine/study/analysis.h"

namespace headscope {

/// What a mask does to each example.
class SentenceAnalysis : public AnalysisOf<SentenceAnalysis> {
public:
    static const AnalysisKind description;

    /// As in SentenceRequest.
    std::optional<Metric> sharesPassWith;
    // Which rows are listed. prepare() makes the query's order of `sort` and `isReversed`.
    SentenceQuery query;
    std::string sort;
    bool isReversed = false;
    int top = 0;
    std::filesystem::path classesFile;
    SentenceTable sentences;

    void fields(Fields& fields) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override { return {sentences.done(), std::max(1, sentences.size()), "examples"}; }
    CsvTable table() const override { return sentences.csvOf(listed(top)); }
    std::vector<View> views() const override;
    std::string summary() const override;
    nlohmann::ordered_json json() const override;
    std::string text() const override;
    std::map<std::filesystem::path, std::string> files(const std::filesystem::path& csv) const override;
    void transfer(const Archive& archive) override;
    bool answers(const Analysis& asked) const override { return subject == asked.subject; }

private:
    /// The leading examples that match; with zero, all.
    std::vector<int> listed(int most) const;
};

} // namespace headscope
