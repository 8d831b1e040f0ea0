#pragma once

#include "engine/analyses/attention/attentiongrid.h"
#include "engine/study/analysis.h"

namespace headscope {

/// One text's outputs before and after the mask, and how each head attends.
class AttentionAnalysis : public AnalysisOf<AttentionAnalysis> {
public:
    static const AnalysisKind description;

    /// Its mask and search are the subject's.
    InspectionRequest request{.wantsReadableTokens = true};
    /// Those that are listed. Empty: all.
    std::set<HeadId> heads;
    GridOptions grid;
    std::shared_ptr<const Inspection> inspection;

    void fields(Fields& fields) override;
    void takeInputs(const Inputs& inputs) override;
    Steps run(Context& context) override;
    Extent extent() const override { return {inspection ? 1 : 0}; }
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override;
    nlohmann::ordered_json json() const override;
    std::map<std::filesystem::path, std::string> files(const std::filesystem::path& csv) const override;

private:
    using NamedRecords = std::vector<std::pair<std::string, const AttentionRecord*>>;

    NamedRecords records() const;
    std::vector<HeadId> listedHeads() const;
    void requireRoomForText() const;

    /// Of a command's output. Zero: none is written.
    double m_bytesPerWeight = 0;
    /// Programs get the tokens as the vocabulary spells them.
    bool m_wantsVocabulary = false;
    std::shared_ptr<const Inspection> m_inVocabulary;
};

} // namespace headscope
