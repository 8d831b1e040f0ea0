#pragma once

#include "engine/core/headline.h"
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
};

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
    /// Zero without a largest drop.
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

struct PrunePoint {
    /// On the reporting examples, against the original model. Its mask carries the weights, if they were refitted.
    Evaluation evaluation;
    /// The first metric on the selection examples; only with a largest drop.
    std::optional<Estimate> selection;
    /// For the random control, each metric over all orders. `evaluation` is the first order's.
    std::vector<RandomControl> overSeeds;
    Headline headline;

    const HeadMask& mask() const { return evaluation.mask; }
};

/// Pruning publishes the split alone, then each point in turn, starting with the original model.
struct PruneUpdate {
    DataSplit split;
    /// Each has more heads off than the one before, and has passed on the selection examples.
    std::optional<PrunePoint> point;
    /// What `michel` and `iterative` last ranked by.
    HeadScores importance;
};

} // namespace headscope
