#include "engine/prune/costtable.h"

namespace headscope {

double CostTable::costOf(BranchId branch, int size) const {
    branch.layer.index = 0;
    const auto known = costs.find(branch);
    if (known == costs.end())
        return 0;
    const auto& points = known->second;
    auto above = points.lower_bound(size);
    if (above == points.end())
        --above;
    const auto [fromSize, fromCost] = above == points.begin() ? std::pair<const double, double>() : *std::prev(above);
    return fromCost + (above->second - fromCost) * (size - fromSize) / (above->first - fromSize);
}

} // namespace headscope
