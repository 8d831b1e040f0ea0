#pragma once

#include "engine/circuit/promptchoice.h"
#include "engine/study/analysis.h"

namespace headscope {

/// One head patched at one position, over the prompts that have it.
struct PatchedPlace {
    double sum = 0;
    int prompts = 0;

    std::optional<double> effect() const { return prompts > 0 ? std::optional(sum / prompts) : std::nullopt; }
};

/// Each head patched alone at each position.
class PatchMapAnalysis : public AnalysisOf<PatchMapAnalysis> {
public:
    static const AnalysisKind description;

    PromptChoice prompts{.use = PromptChoice::Use::Patching, .sample = 8};
    /// Empty: the last positions.
    std::vector<Place> asked;
    /// Empty: all.
    std::set<HeadId> heads;
    PromptFacts facts;
    std::vector<Place> places;
    /// For each place, the longest prompt's token, in parentheses unless all agree, and how many prompts lack it.
    Texts tokens;
    std::vector<int> lacking;
    std::map<HeadId, std::vector<PatchedPlace>> cells;
    /// In pairs of a prompt and a head.
    std::int64_t done = 0;

    void fields(Fields& fields) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override;
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override;
    void transfer(const Archive& archive) override;

private:
    /// The heads with the largest effects anywhere, the largest first, each with that place's index.
    std::vector<std::pair<HeadId, std::size_t>> ranking() const;
    std::string columnName(std::size_t place) const;
};

} // namespace headscope
