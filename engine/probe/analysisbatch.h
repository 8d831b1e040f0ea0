#pragma once

#include "engine/task/workspace.h"

namespace headscope {

/// As many of the leading items as one step can do that work on, and at least one.
inline std::vector<Item> analysisBatch(std::span<const Item> items, const StepBudget& budget, StepBudget::Work work) {
    std::vector<Item> batch;
    Cost cost;
    for (const auto& item : items) {
        cost += costOf(item, work, budget);
        if (!batch.empty() && !budget.allows(cost))
            break;
        budget.requireRoomFor(cost);
        batch.push_back(item);
    }
    return batch;
}

} // namespace headscope
