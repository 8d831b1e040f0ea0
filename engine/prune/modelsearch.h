#pragma once

#include "engine/prune/pointjudge.h"

namespace headscope {

/// Takes a model down step by step, and has the judge publish the original and each step that passes.
/// With a largest drop this is a fixed sequence of tests: it ends at the first that fails, so the chance to end past
/// the budget is that of one test, and of one more for the quarters of the last step.
class ModelSearch {
public:
    virtual ~ModelSearch() = default;

    virtual Steps run() = 0;
    /// How far it has come, for the progress line. May be empty.
    virtual std::string status() const = 0;
    /// After run(): the model to distil. It may lie beyond the budget, which distillation can bring it back to.
    virtual HeadMask result() const = 0;
    /// Adds what the search knows of a mask with the result's shape to its update.
    virtual Steps describe(const HeadMask& mask, PruneUpdate& update) = 0;
    /// As PruneRequest takes them.
    virtual std::vector<double> timings() const { return {}; }
};

// What these are given must outlive what they make. They throw InputError for a request that cannot be met.

std::unique_ptr<ModelSearch> createHeadSearch(PointJudge& judge, const PruneRequest& request, const Stage& stage);
/// `timings` begin with the request's.
std::unique_ptr<ModelSearch> createShapeSearch(PointJudge& judge, const PruneRequest& request, const Stage& stage,
                                               std::vector<double> timings);

} // namespace headscope
