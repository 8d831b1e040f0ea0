#pragma once

#include "engine/api/session.h"

namespace headscope::test {

/// The cut with the original weights.
HeadMask bareMask(const WorkspaceHandle& workspace, const Cut& cut);
/// The same data, for a model in whose first feed-forward every odd unit repeats the one before.
WorkspaceHandle withTwinUnits(const WorkspaceHandle& workspace);

/// Whether Elimination takes random inputs in the order of a regression that is solved afresh for each candidate.
bool eliminatesAsLeastSquaresWould(int inputs, bool hasIntercept);

struct KnapsackTrial {
    double error = 0;
    /// By trying every shape.
    double leastError = 0;
    bool isWithinLimit = false;
    bool isEven = false;
};

/// On random costs and errors for three layers.
KnapsackTrial chooseAmongRandomShapes(int seed, bool isEven);

} // namespace headscope::test
