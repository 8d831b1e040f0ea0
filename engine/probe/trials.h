#pragma once

#include "engine/core/decoding.h"
#include "engine/core/evaluation.h"
#include "engine/core/headscores.h"

/// Many masks, each measured against one baseline: the ablation sweep, all but one, and random controls.
namespace headscope {

struct TrialsRequest {
    /// For its progress.
    std::string name;
    std::vector<HeadMask> masks;
    /// What the masks are compared with. Empty: the original model.
    HeadMask baseline;
    /// Empty: the task's main one.
    std::vector<Metric> metrics;
    DecodingOptions decoding;
    /// Measures a seeded sample of so many examples; zero takes all.
    int examples = 0;
    std::vector<Slice> slices;
};

/// One mask's final figures, without outputs. On a sample, `evaluation.done` is the sample's size.
struct Trial {
    /// Into the request's masks.
    int index = 0;
    Evaluation evaluation;
};

struct TimeEstimate {
    double seconds = 0;
};

/// One metric, for each head whose trial is done.
using HeadEstimates = std::map<HeadId, Estimate>;

inline constexpr double significanceLevel = 0.01;

struct SweepSummary {
    /// Masked minus baseline.
    HeadScores changes;
    /// From Estimate::tailPValue; none where the metric or the sample has none.
    HeadScores pValues;
    /// By Benjamini and Hochberg.
    HeadScores correctedPValues;
};

/// `base` with the head off too.
HeadMask maskWithout(HeadId head, HeadMask base = {});
/// `heads` is the size of the whole sweep, of which some may not be done.
SweepSummary summariseSweep(const HeadEstimates& estimates, int heads = 0);
int countSignificant(const HeadScores& pValues);

/// `base` with the head on and the rest of its layer off.
HeadMask maskKeepingOnly(HeadId head, const HeadLayout& layout, HeadMask base = {});
/// Each layer's head with the best value; of equals, the first.
std::map<LayerId, HeadId> bestSurvivors(const HeadEstimates& estimates);

/// Masks with as many heads off as `mask`, drawn from all of the model's, and with its ablation.
std::vector<HeadMask> randomMasksLike(const HeadMask& mask, const HeadLayout& layout, int count, std::uint64_t seed);

struct RandomControl {
    double mean = 0;
    double lowest = 0;
    double highest = 0;
    /// How many random masks do at least as well, and how many at least as badly.
    int asGood = 0;
    int asBad = 0;
    int masks = 0;
};

/// Of the metric's values. `random` must not be empty.
RandomControl compareWithRandom(const Estimate& own, const std::vector<Estimate>& random);

} // namespace headscope
