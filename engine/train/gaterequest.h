#pragma once

#include "engine/train/training.h"

namespace headscope {

enum class GateMode {
    /// Gates on the encoder's heads. The encoder trains, and all that comes after it is frozen.
    Encoder,
    /// Every weight trains.
    All,
    /// Only the gates train.
    Frozen
};

inline constexpr std::array gateModes{GateMode::Encoder, GateMode::All, GateMode::Frozen};

/// "encoder", "all" or "frozen".
std::string_view gateModeName(GateMode mode);
/// The paper's for a translator, and otherwise `all`.
GateMode defaultGateMode(const HeadLayout& layout);

/// How hard to prune. With neither, there are no gates: that is the control, the dense model trained for as long.
struct GateTarget {
    std::optional<double> lambda;
    /// How many heads of the gated kinds are to stay, locked ones included.
    std::optional<int> heads;

    bool isControl() const { return !lambda && !heads; }
    /// As in "lambda-0.05", "keep-10" or "control".
    std::string name() const;
    bool operator==(const GateTarget&) const = default;
};

/// One level of pruning. Several may share a folder, if all else is equal.
struct GatesRequest {
    static constexpr int defaultSteps = 1000;
    static constexpr int defaultBatchTokens = 2048;
    static constexpr int roleSentences = 500;

    TrainingOptions training;
    GateMode mode = GateMode::All;
    GateTarget target;
    /// Levels that are to follow. They are checked now, so that none is refused after hours of the others.
    std::vector<GateTarget> laterTargets;
    /// Those that get gates. Empty: all that the mode allows.
    std::set<AttentionKind> kinds;
    std::set<HeadId> locked;
    std::set<HeadId> off;
    /// Without a learning rate, each tensor's is this times the root mean square of its values.
    double relativeRate = 0.002;
    /// Default: from the number of steps.
    std::optional<double> gateLearningRate;
    /// Draws a gate once for a whole batch, as Voita et al. do, and not for each example.
    bool drawsPerBatch = false;
    /// `refit` removes most of the heads first, and its weights are the first ones.
    bool startsFromRefit = false;
    /// A level also learns from the control's outputs and streams, or without a control from the original's.
    bool distils = false;
    /// Null: a part of the training data is held out.
    std::shared_ptr<Workspace> evaluation;
    /// How large that part is. Zero: a tenth, up to 1,000.
    int heldOutExamples = 0;
    /// What the control gave, to be compared with too.
    std::optional<HeadMask> control;
    /// Parsed sentences, for the syntactic roles of the heads that stay.
    std::filesystem::path conllu;

    std::filesystem::path stateFile() const { return training.folder / (target.name() + ".state"); }
};

/// Those that get a gate, or in the control would. Throws InputError if the request cannot be met.
std::vector<HeadId> gatedHeads(const GatesRequest& request, const HeadLayout& layout);
std::set<AttentionKind> gatedKinds(const GatesRequest& request, const HeadLayout& layout);

/// How many of the gated heads are open at the first step.
int openAtStart(const GatesRequest& request, const HeadLayout& layout);

/// For the model card: how a level's heads were chosen.
std::string originOf(const GateTarget& target, GateMode mode, const DataSplit& split);

} // namespace headscope
