#pragma once

#include "engine/study/analysis.h"

namespace headscope {

/// Times the model with the mask's heads cut out, in turn with the original or with the subject's second model.
class SpeedAnalysis : public AnalysisOf<SpeedAnalysis> {
public:
    static const AnalysisKind description;

    /// Its masks are the subject's.
    SpeedRequest request;
    /// Cuts out this share of every layer's heads, in place of a mask.
    double share = -1;
    /// One for each batch size. A study keeps the first.
    std::vector<Speed> speeds;

    void fields(Fields& fields) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override { return {std::ssize(speeds), std::ssize(request.batchSizes), "batch sizes"}; }
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override;
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;
    /// On whichever test set.
    bool answers(const Analysis& asked) const override;
    bool moveTo(const WorkspaceHandle& set) override {
        subject.set = set;
        return true;
    }

private:
    Steps runAgainstSecond(Context& context);
    /// Of what the model is compared with, if with anything.
    std::optional<Footprint> baseline() const;
    std::string whatIsTimed() const;
};

void transfer(const Archive& archive, Footprint& footprint);
void transfer(const Archive& archive, Speed& speed);

} // namespace headscope
