#pragma once

#include "engine/model/overrides.h"

namespace headscope {

/// What a model takes to run, in any unit, as a sum over its sublayers.
struct CostTable {
    /// Of a model whose layers are empty.
    double fixed = 0;
    /// For each kind of sublayer, named as that of layer 0: its cost at some numbers of heads or units.
    std::map<BranchId, std::map<double, double>> costs;
    /// The layer that Headscope runs for one token alone, and other runtimes for all.
    std::optional<LayerId> pooledLayer;

    /// On the line through the nearest two that are known, counting 0 for none.
    double costOf(BranchId branch, int size) const;
};

} // namespace headscope
