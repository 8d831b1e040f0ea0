#pragma once

#include "engine/core/openrequest.h"
#include "engine/prune/prunerequest.h"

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

} // namespace headscope
