#pragma once

#include "engine/model/families/statableshapes.h"
#include "engine/model/overrides.h"
#include "engine/prune/prunerequest.h"

namespace headscope {

/// One attention or feed-forward, and what a search may do with it.
struct Sublayer {
    /// Heads that go together, or one unit: their indices in the open model.
    using Part = std::vector<int>;

    BranchId branch;
    /// What is left of it. Once it is ranked, the most needed come first.
    std::vector<Part> parts;
    /// So many of the leading parts must stay.
    int lockedParts = 0;
    /// The numbers of parts that it may keep, ascending. The last is all of them.
    std::vector<int> levels;
    /// Once it is ranked: for every number of parts kept, what that costs, in proportion to the KL divergence.
    std::vector<double> errors;

    /// The heads or units in so many leading parts.
    int sizeOf(int kept) const;
    double errorOf(int kept) const { return errors.empty() ? 0 : errors.at(kept); }
};

/// One layer of a stack that is still there.
struct LayerChoices {
    LayerId layer;
    std::vector<Sublayer> sublayers;
    bool isRemovable = false;
    /// As a sublayer's errors.
    double removalError = 0;
};

/// What the request and the rules leave open after the cut, unranked.
std::vector<LayerChoices> choicesAfter(const Cut& cut, const Model& model, const PruneRequest& request,
                                       const ShapeRules& rules);

} // namespace headscope
