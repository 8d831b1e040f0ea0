#pragma once

#include "engine/probe/trials.h"
#include "engine/study/analysis.h"

namespace headscope {

/// A mask among random masks with as many heads off.
class RandomAnalysis : public AnalysisOf<RandomAnalysis> {
public:
    static const AnalysisKind description;

    int count = 0;
    int sample = 0;
    std::vector<Metric> metrics;
    /// The user's mask comes first in both.
    std::vector<HeadMask> masks;
    std::vector<Evaluation> trials;

    void fields(Fields& fields) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override;
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;
    bool isWorthKeeping() const override { return !trials.empty(); }
    /// Also where it has further metrics after those asked for.
    bool answers(const Analysis& asked) const override;
    void present(Study& study) const override;

private:
    /// Of the metric with that index. Needs a random mask's trial.
    RandomControl control(std::size_t metric) const;
};

} // namespace headscope
