#pragma once

#include "engine/analyses/dynamics/dynamicsjob.h"
#include "engine/study/analysis.h"

namespace headscope {

/// The pruning curve at each checkpoint of a training run. It opens its own models, so its subject is empty.
class DynamicsAnalysis : public AnalysisOf<DynamicsAnalysis> {
public:
    static const AnalysisKind description;

    DynamicsRequest request;
    std::vector<CheckpointCurve> curves;

    void fields(Fields& fields) override;
    Inputs inputs() const override;
    void takeInputs(const Inputs& inputs) override;
    Steps run(Context& context) override;
    Extent extent() const override {
        return {std::ssize(curves), curves.empty() ? 1 : curves.front().checkpoints, "checkpoints"};
    }
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override { return curves.back().split; }
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;
    bool isWorthKeeping() const override { return !curves.empty(); }
    bool answers(const Analysis& asked) const override;
};

} // namespace headscope
