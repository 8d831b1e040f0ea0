#include "app/gui/state/weightbudget.h"

#include "engine/core/freememory.h"

namespace headscope {

WeightBudget::WeightBudget(Workbench& workbench) : m_workbench(workbench) {
    connect(&workbench, &Workbench::maskChanged, this, &WeightBudget::trimHistory);
}

std::int64_t WeightBudget::allowance(std::int64_t held) const {
    if (m_limit)
        return *m_limit;
    // Weights on a GPU take its memory, of which the host's says nothing.
    if (const auto* info = m_workbench.info(); info && info->device != "cpu")
        return info->parameters * std::int64_t{sizeof(float)};
    return (freeMemory() + held) / 5;
}

void WeightBudget::trimHistory() {
    const auto& current = m_workbench.mask().weights();
    // Only an edit with weights can have added any.
    if (!current)
        return;
    const auto& history = m_workbench.history();
    std::vector<ChangedWeights> others;
    std::int64_t held = current->bytes;
    for (const auto& edit : history) {
        const auto& weights = edit.mask.weights();
        if (weights && weights != current && std::ranges::count(others, *weights) == 0)
            held += others.emplace_back(*weights).bytes;
    }
    const auto limit = allowance(held);
    if (others.empty() || held <= limit)
        return;
    for (auto oldest = others.begin(); oldest != others.end() && held > limit; ++oldest) {
        held -= oldest->bytes;
        for (int edit = 0; edit < std::ssize(history); ++edit)
            if (history[edit].mask.weights() == *oldest)
                m_workbench.releaseWeights(edit);
    }
    emit m_workbench.noted(tr("To save memory, earlier edits have returned to the original weights. After an undo, "
                              "\"Refit for this mask\" fits them again, and the Training tab reloads trained ones."));
}

} // namespace headscope
