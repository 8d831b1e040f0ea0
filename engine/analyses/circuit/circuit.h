#pragma once

#include "engine/circuit/promptchoice.h"
#include "engine/study/analysis.h"

namespace headscope {

/// Mean logit differences on the held-out prompts, with only so many edges kept.
struct CircuitSize {
    int edges = 0;
    double best = 0;
    std::vector<double> random;
};

/// On prompts that had no part in the ranking. Each figure is a mean logit difference.
struct Faithfulness {
    int prompts = 0;
    double clean = 0;
    double corrupted = 0;
    /// With every head outside the circuit patched, and with all patched. Feed-forwards stay.
    double circuitHeads = 0;
    double noHeads = 0;
    std::vector<CircuitSize> sizes;

    /// From 0 at the corrupted prompts' figure to 1 at the clean ones'. Unset if those hardly differ.
    std::optional<double> ofEdges(double difference) const;
    std::optional<double> ofHeads() const;
};

/// Edge attribution patching with integrated gradients (Hanna et al. 2024), checked by patching.
class CircuitAnalysis : public AnalysisOf<CircuitAnalysis> {
public:
    static const AnalysisKind description;

    PromptChoice prompts{.use = PromptChoice::Use::Patching, .sample = 100};
    int size = 30;
    int steps = 5;
    int verified = 20;
    int randomCircuits = 3;
    bool onlyRanks = false;
    std::filesystem::path curveFile;

    PromptFacts facts;
    int rankingPrompts = 0;
    /// How many the model has.
    int allEdges = 0;
    /// The strongest first: the circuit's, those that come next, and the strongest of each head.
    std::shared_ptr<const std::vector<Edge>> edges = std::make_shared<const std::vector<Edge>>();
    int circuitEdges = 0;
    /// The estimates of all edges from the embedding, and the change from clean to corrupted that they add up to.
    double embeddingEstimate = 0;
    double wholeChange = 0;
    std::optional<Faithfulness> faithfulness;
    /// In passes over a prompt.
    std::int64_t done = 0;
    std::int64_t total = 1;

    Circuit circuit() const;

    void fields(Fields& fields) override;
    void prepare() override;
    Steps run(Context& context) override;
    Extent extent() const override { return {done, total, "passes over a prompt"}; }
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override;
    nlohmann::ordered_json json() const override;
    std::map<std::filesystem::path, std::string> files(const std::filesystem::path& csv) const override;
    void transfer(const Archive& archive) override;
};

} // namespace headscope
