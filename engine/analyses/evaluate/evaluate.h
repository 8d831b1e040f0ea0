#pragma once

#include "engine/core/heldout.h"
#include "engine/study/analysis.h"

namespace headscope {

/// A mask's figures against the original model's.
class ImpactAnalysis : public AnalysisOf<ImpactAnalysis> {
public:
    static const AnalysisKind description;

    /// Empty: the task's usual ones.
    std::vector<Metric> metrics;
    std::string sliceKey;
    /// The texts that made the model, of which the subject counts the examples.
    TextSet leftOut;
    /// It then keeps the outputs, and caches nothing for masks that may follow.
    bool isOnlyMask = false;
    /// Where its outputs go, a line each.
    std::filesystem::path outputsFile;
    /// Whether json() has the baseline even with no head off.
    bool alwaysCompares = false;
    std::optional<Evaluation> evaluation;

    /// Of figures that another analysis has measured on all of the set, but for the examples that made the model.
    static std::shared_ptr<ImpactAnalysis> of(const WorkspaceHandle& set, Evaluation evaluation,
                                              DecodingOptions decoding);

    void fields(Fields& fields) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override;
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override;
    nlohmann::ordered_json json() const override;
    std::map<std::filesystem::path, std::string> files(const std::filesystem::path& csv) const override;
    void transfer(const Archive& archive) override;
    bool isWorthKeeping() const override { return evaluation.has_value(); }
    bool answers(const Analysis& asked) const override;
    bool replaces(const Analysis& earlier) override;
    void present(Study& study) const override;
};

/// For a table of any evaluations: the header, and one's rows. `role` tells the user's mask from random ones.
CsvRow evaluationColumns();
void appendEvaluation(CsvTable& table, const WorkspaceInfo& info, const Evaluation& evaluation, std::string_view role,
                      bool isFinal);
/// The evaluation whose review of the set's labels rests on most examples, or null.
const Evaluation* labelReviewOf(const Study& study, const WorkspaceHandle& set);

} // namespace headscope
