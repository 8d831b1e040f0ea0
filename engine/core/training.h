#pragma once

#include "engine/core/openrequest.h"
#include "engine/core/pruning.h"
#include "engine/core/roles.h"

/// Training from scratch, learned gates, and what a run's checkpoints show.
namespace headscope {

enum class TrainingPrecision {
    /// Mixed on CUDA, and fp32 on the CPU.
    Automatic,
    Fp32,
    /// Matrix products in bf16; all else, weights included, in fp32.
    Mixed
};

/// What all training shares. Zero or unset takes the default of the kind of run.
struct TrainingOptions {
    /// Takes the run's checkpoints. It must be new or empty, unless the run is resumed.
    std::filesystem::path folder;
    /// Goes on from the folder's checkpoint, if it has one.
    bool resumes = false;
    /// At most one of these two.
    int steps = 0;
    int epochs = 0;
    /// Per update, over all ranks. An example counts as the longer of its source and its target.
    int batchTokens = 0;
    /// Per pass; a batch's passes add up their gradients. The default fits the memory and the pace.
    int microBatchTokens = 0;
    /// The peak.
    std::optional<double> learningRate;
    /// Default: the model's own, or none if its weights are frozen.
    std::optional<double> dropout;
    /// Default: 0.1 for translation, and otherwise none.
    std::optional<double> labelSmoothing;
    TrainingPrecision precision = TrainingPrecision::Automatic;
    /// Saves after every so many steps, besides every five minutes.
    int saveEvery = 0;
    /// Empty: the task's main one, and those that cost nothing more.
    std::vector<Metric> metrics;
    DecodingOptions decoding;
};

/// Throws InputError for one that is out of range.
void requireValid(const TrainingOptions& options);
/// "fp32" or "bf16".
std::string_view precisionName(TrainingPrecision precision);

/// A run after some step.
struct TrainingPoint {
    int step = 0;
    double epoch = 0;
    /// Unsmoothed and without the penalty, over the steps since the point before. Step 0 has none.
    double loss = 0;
    double lambda = 0;
    /// By AttentionKind.
    std::array<int, attentionKinds.size()> headsKept{};
    /// The first metric on the held-out set, or for gates on a sample of it. Only some points have it.
    std::optional<double> heldOut;
};

struct TrainingHistory {
    int step = 0;
    int steps = 0;
    Metric metric = Metric::Loss;
    std::vector<TrainingPoint> points;
};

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
    /// Null: a part of the training data is held out.
    std::shared_ptr<Workspace> evaluation;
    /// How large that part is. Zero: a tenth, up to 1,000.
    int heldOutExamples = 0;
    /// What the control gave, to be compared with too.
    std::optional<HeadMask> control;
    /// For the roles of the heads that stay. Its mask is ignored.
    RoleRequest roles{.sentences = 500};

    std::filesystem::path stateFile() const { return training.folder / (target.name() + ".state"); }
};

/// Those that get a gate, or in the control would. Throws InputError if the request cannot be met.
std::vector<HeadId> gatedHeads(const GatesRequest& request, const HeadLayout& layout);
std::set<AttentionKind> gatedKinds(const GatesRequest& request, const HeadLayout& layout);

using HeadRoles = std::map<HeadId, std::set<Role>>;

struct GateLevel {
    GateTarget target;
    /// On the held-out set, against the original model. Its mask carries the weights, with the gates folded in.
    Evaluation evaluation;
    /// The same against the control, if the request had one.
    std::vector<Estimate> againstControl;
    /// The heads that had a gate, or in the control would have had one.
    std::vector<HeadId> gated;
    /// For each head whose gate closed, the step since which it has been closed.
    std::map<HeadId, int> closedAt;
    /// In the original model, and in this one.
    HeadRoles rolesBefore;
    HeadRoles roles;
    /// Against the control, where there is one.
    Headline headline;

    const HeadMask& mask() const { return evaluation.mask; }
};

/// Published after every step. The last one has the result.
struct GatesUpdate {
    DataSplit split;
    /// How the run was set up or resumed, where the user should know.
    std::vector<std::string> notes;
    TrainingHistory history;
    /// Each gate's probability of not being zero.
    HeadScores openProbability;
    /// The heads that would go if the run ended now.
    HeadMask closed;
    std::optional<GateLevel> result;
};

/// Of gated heads, by whether they had a role in the original model.
struct RoleSurvival {
    int withRole = 0;
    int keptWithRole = 0;
    int withoutRole = 0;
    int keptWithoutRole = 0;
    /// The chance that as many heads with a role stay, if as many heads are kept at random.
    double pValue = 1;
};

/// Cross-attention, which has no roles, is left out.
RoleSurvival roleSurvival(const GateLevel& level);
/// In a sentence.
std::string describe(const RoleSurvival& survival);
/// For the model card: how a level's heads were chosen.
std::string originOf(const GateTarget& target, GateMode mode, const DataSplit& split);

/// By kind, each layer's number of heads.
using HeadCounts = std::map<AttentionKind, std::vector<int>>;

HeadCounts keptCounts(const HeadLayout& layout, const HeadMask& mask);
/// As in "enc=4,2,1 cross=8,8,6".
std::string spell(const HeadCounts& counts);

/// A Marian model that is yet to be trained.
struct ModelShape {
    int width = 0;
    int feedForwardSize = 0;
    /// Of each stack.
    int layers = 0;
    /// The size of a head is the width over this.
    int heads = 0;
    int vocabularySize = 0;
    /// Of the kinds that have fewer heads.
    HeadCounts headCounts;
};

struct ScratchRequest {
    /// The parallel text, the device and the seed. It names no model.
    OpenRequest open;
    /// Without a path, a part of the training data is held out.
    DataRequest evaluation;
    ModelShape shape;
    TrainingOptions training;
    /// The rate rises over so many steps, and then falls with the inverse root of the step.
    int warmUpSteps = 0;
};

enum class TrainingPreset { Small, Base };

/// Fills in what is zero or unset.
ScratchRequest withPreset(ScratchRequest request, TrainingPreset preset);

/// Published at the start, and for each point of the history.
struct ScratchUpdate {
    std::string split;
    std::vector<std::string> notes;
    std::int64_t parameters = 0;
    TrainingHistory history;
    /// The newest model folder.
    std::filesystem::path checkpoint;
    /// Of that model on the held-out set, in the last update.
    std::optional<Evaluation> evaluation;
};

struct DynamicsRequest {
    /// Holds `checkpoint-N` folders.
    std::filesystem::path run;
    /// The data that ranks the heads, and how to open each checkpoint. It names no model.
    OpenRequest open;
    /// Without a path, that data is split.
    DataRequest evaluation;
    /// Its method, heads and evaluation set are ignored.
    PruneRequest pruning{.share = 0.9};
    /// Takes every so-manieth checkpoint, counting back from the last.
    int stride = 1;
};

/// Michel et al.'s pruning curve of one checkpoint. They are published in the order of training.
struct CheckpointCurve {
    std::filesystem::path folder;
    std::int64_t step = 0;
    std::optional<double> epoch;
    /// How many curves the run will have.
    int checkpoints = 0;
    std::string split;
    HeadLayout layout;
    HeadScores importance;
    /// Of which the shares are taken.
    int heads = 0;
    /// From no head removed on.
    std::vector<Evaluation> points;

    /// As in "epoch 3" or "step 500".
    std::string title() const;
};

/// The estimate as a share of its baseline, turned so that below 1 is worse. None where that is undefined.
std::optional<double> relativeScore(const Estimate& estimate);

} // namespace headscope
