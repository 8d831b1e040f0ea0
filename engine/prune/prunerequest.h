#pragma once

#include "engine/core/headline.h"
#include "engine/core/speed.h"
#include "engine/probe/trials.h"

namespace headscope {

class Workspace;

enum class PruneMethod {
    /// Chooses heads by what they cost once the output projections have been refitted, and refits them.
    Refit,
    /// Michel et al.: importance, scored once and normalised per layer.
    Michel,
    /// The same, scored again after each step.
    Iterative,
    Random
};

inline constexpr std::array pruneMethods{PruneMethod::Refit, PruneMethod::Michel, PruneMethod::Iterative,
                                         PruneMethod::Random};

/// "refit", "michel", "iterative" or "random".
std::string_view pruneMethodName(PruneMethod method);

/// What may go for speed. A sublayer goes with its last head or unit.
enum class PrunedPart { Heads, Units, Layers };

inline constexpr std::array prunedParts{PrunedPart::Heads, PrunedPart::Units, PrunedPart::Layers};

/// "heads", "units" or "layers".
std::string_view prunedPartName(PrunedPart part);

/// Training towards the original model, after the last step. With neither, there is none.
struct DistilRequest {
    std::optional<double> minutes;
    /// Goes before the minutes.
    int steps = 0;

    bool isWanted() const { return minutes || steps > 0; }
    bool operator==(const DistilRequest&) const = default;
};

struct PruneRequest {
    PruneMethod method = PruneMethod::Refit;
    /// Empty: all.
    std::set<AttentionKind> kinds;
    /// These stay.
    std::set<HeadId> locked;
    /// These go first, whatever their kind, and count towards the share. With a share of 0, only they go.
    std::set<HeadId> off;
    /// Of the heads of those kinds, from 0 to 1.
    double share = 1;
    /// Goes on only while the selection examples show that the first metric loses no more than this.
    std::optional<double> maxDrop;
    /// The share between two points of the curve.
    double step = 0.1;
    /// How many orders the random control draws.
    int seeds = 5;
    /// Calibrates on at most so many examples. Zero: as many as the method's default number of tokens allows.
    int calibrationExamples = 0;
    /// Empty: the task's main one, and those that cost nothing more.
    std::vector<Metric> metrics;
    DecodingOptions decoding;
    /// What the curve is measured on. Null, or the calibration set itself: that set is split.
    std::shared_ptr<Workspace> evaluation;
    /// The masks that a stopped run of this request reached, from the original model on. None is published again.
    std::vector<HeadMask> finished;
    /// Sets so many examples aside as an earlier run did, so that the same ones calibrate.
    std::optional<int> selectionExamples;
    /// False where the curve is all that comes of the run, so that doubtful labels need not stop it.
    bool makesModel = true;

    /// How many times as fast the model is to be.
    std::optional<double> speedUp;
    /// Empty: all with a speed-up, and otherwise heads, counted as a share.
    std::set<PrunedPart> parts;
    Shapes shapes = Shapes::Any;
    TimedWork timed;
    /// The speed-up is one of arithmetic, which is the same on any machine.
    bool countsOperations = false;
    DistilRequest distil;
    /// What an earlier run measured, in order. The search decides by these before it measures anything.
    std::vector<double> timings;
    /// With a share of 0: the units and layers that go with `off`.
    Cut cut;

    bool aimsAtSpeed() const { return speedUp || !parts.empty(); }
    /// Whether layers' sizes are chosen together, and not head by head.
    bool searchesShapes() const { return aimsAtSpeed() || (shapes == Shapes::Stock && share > 0); }
    bool mayRemove(PrunedPart part) const {
        return parts.empty() ? speedUp || part == PrunedPart::Heads : parts.contains(part);
    }
};

/// A search for speed gains at most this factor in a step.
inline constexpr double largestSpeedStep = 1.3;

/// How many points follow the first, as far as that is known. Throws InputError if the request cannot be met.
int plannedPoints(const PruneRequest& request, const HeadLayout& layout);

/// How many heads are off at each point of the curve after the first, at most. Shares are rounded up to whole heads.
/// Throws InputError if the request cannot be met.
std::vector<int> plannedCounts(const PruneRequest& request, const HeadLayout& layout);
/// What is tried in turn, up to the first that fails, once the step from `passed` heads to `failed` has: its quarters.
std::vector<int> countsWithin(int passed, int failed);
/// The heads that the method may choose from.
std::vector<HeadId> removableHeads(const PruneRequest& request, const HeadLayout& layout);
/// Those of the request's kinds, of which the share is taken.
int headsOfKinds(const PruneRequest& request, const HeadLayout& layout);

/// Which examples serve what. No example serves twice.
struct DataSplit {
    int calibration = 0;
    /// Zero without a largest drop or distillation.
    int selection = 0;
    int reporting = 0;
    /// Whether the reporting examples are a part of the calibration file.
    bool isOneFile = false;
    /// All of that, in a few sentences for the user.
    std::string description;
    /// The reporting examples, as a set of their own.
    std::shared_ptr<Workspace> reportingSet;
    /// With a largest drop: what so many examples can show, and how many the budget needs.
    std::string forecast;
};

/// How a distillation went.
struct DistilRecord {
    int steps = 0;
    /// That of the checkpoint that was kept. Zero: the refitted weights were best.
    int bestStep = 0;
    /// From the original's outputs on the selection examples, at the start and at that step.
    double divergenceBefore = 0;
    double divergence = 0;
};

struct PrunePoint {
    /// On the reporting examples, against the original model. Its mask carries the weights, if they were refitted.
    Evaluation evaluation;
    /// The first metric on the selection examples; only with a largest drop.
    std::optional<Estimate> selection;
    /// For the random control, each metric over all orders. `evaluation` is the first order's.
    std::vector<RandomControl> overSeeds;
    Headline headline;
    /// Its units and layers stay known when the mask's weights are let go.
    Cut cut;
    /// Paired with the original model; only in a search for speed.
    std::optional<Speed> speed;
    std::optional<DistilRecord> distillation;

    const HeadMask& mask() const { return evaluation.mask; }
};

/// Pruning publishes the split alone, then each point in turn, starting with the original model.
struct PruneUpdate {
    DataSplit split;
    /// Each is smaller than the one before, or distilled, and has passed on the selection examples.
    std::optional<PrunePoint> point;
    /// What `michel` and `iterative` last ranked by.
    HeadScores importance;
    /// The point's place in the curve, and the timings that led to it.
    int index = 0;
    std::vector<double> timings;
    /// For the user, in place of a point.
    std::string note;
};

} // namespace headscope
