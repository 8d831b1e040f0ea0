#pragma once

#include "engine/study/analysis.h"

namespace headscope {

enum class Behaviour : std::uint8_t { Induction, PreviousToken, DuplicateToken, Sink, Copying, Suppression, Retrieval };

inline constexpr std::array allBehaviours{Behaviour::Induction, Behaviour::PreviousToken, Behaviour::DuplicateToken,
                                          Behaviour::Sink,      Behaviour::Copying,       Behaviour::Suppression,
                                          Behaviour::Retrieval};

struct BehaviourWords {
    /// In JSON, CSV and studies.
    const char* name;
    const char* title;
    const char* meaning;
};

const BehaviourWords& wordsFor(Behaviour behaviour);

/// How far each head of the original model shows some known behaviours, from 0 to 1, on texts made for the purpose.
class BehaviourAnalysis : public AnalysisOf<BehaviourAnalysis> {
public:
    static const AnalysisKind description;

    /// Each is set once it is final, and stays empty where it is not defined.
    std::array<HeadScores, allBehaviours.size()> scores;
    /// What the scores rest on, and why some are missing.
    Texts notes;
    std::int64_t done = 0;
    std::int64_t total = 1;

    const HeadScores& of(Behaviour behaviour) const { return scores.at(static_cast<std::size_t>(behaviour)); }
    HeadScores& of(Behaviour behaviour) { return scores.at(static_cast<std::size_t>(behaviour)); }

    void fields(Fields&) override {}
    void takeInputs(const Inputs& inputs) override;
    void prepare() override { subject.mask = {}; }
    Steps run(Context& context) override;
    Extent extent() const override { return {done, total, "passes"}; }
    CsvTable table() const override;
    std::vector<View> views() const override;
    std::string summary() const override;
    std::vector<Caveat> caveats() const override;
    nlohmann::ordered_json json() const override;
    void transfer(const Archive& archive) override;
};

} // namespace headscope
