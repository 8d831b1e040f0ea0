#include "engine/core/circuits/pictures.h"

#include <algorithm>
#include <cmath>

namespace headscope {

double Grid::largest() const {
    double largest = 0;
    for (const auto& row : rows)
        for (const auto& cell : row.cells)
            largest = std::max(largest, std::abs(cell.value.value_or(0)));
    return limit > 0 ? limit : largest > 0 ? largest : 1;
}

std::vector<double> Excerpt::weightsFrom(int query) const {
    std::vector<double> weights(keyTokens().size());
    for (const auto& look : looks)
        if (look.query == query)
            weights.at(look.key) = look.weight;
    return weights;
}

} // namespace headscope
