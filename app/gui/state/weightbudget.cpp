#include "app/gui/state/weightbudget.h"

#include "engine/analyses/prune/prune.h"
#include "engine/io/freememory.h"

namespace headscope {

WeightBudget::WeightBudget(Document& document, Notices& notices) : m_document(document), m_notices(notices) {
    connect(&document, &Document::maskChanged, this, &WeightBudget::trimHistory);
    connect(&document, &Document::resultChanged, this, [this](const AnalysisKind* kind) {
        if (kind == &PruneAnalysis::description)
            trimCurves();
    });
}

std::int64_t WeightBudget::allowance(std::int64_t held) const {
    if (m_limit)
        return *m_limit;
    // Weights on a GPU take its memory, of which the host's says nothing.
    if (const auto* info = m_document.info(); info->device != "cpu")
        return info->parameters * std::int64_t{sizeof(float)};
    return (freeMemory() + held) / 5;
}

void WeightBudget::trimHistory() {
    const auto& current = m_document.mask().weights();
    // Only an edit with weights can have added any.
    if (!current)
        return;
    std::vector<ChangedWeights> others;
    std::int64_t held = current->bytes;
    for (const auto& edit : m_document.study().history) {
        const auto& weights = edit.mask.weights();
        if (weights && weights != current && std::ranges::count(others, *weights) == 0)
            held += others.emplace_back(*weights).bytes;
    }
    const auto limit = allowance(held);
    if (others.empty() || held <= limit)
        return;
    for (auto oldest = others.begin(); oldest != others.end() && held > limit; ++oldest) {
        held -= oldest->bytes;
        m_document.releaseWeights(*oldest);
    }
    emit m_notices.noted(
        tr("To save memory, earlier edits have returned to the original weights. After an undo, "
           "\"Refit for this mask\" fits them again, and Train gates, in the Lab, reloads trained ones."));
}

/// The newest weights stay whatever they take, since they may be the result.
void WeightBudget::trimCurves() {
    const auto prunings = m_document.study().all<PruneAnalysis>();
    std::int64_t held = 0;
    for (const auto* pruning : prunings)
        for (const auto& point : pruning->curve.points)
            held += point.mask().weights() ? point.mask().weights()->bytes : 0;
    const auto limit = allowance(held);
    for (const auto* pruning : prunings) {
        if (held <= limit)
            return;
        const auto trimmed = std::make_shared<PruneAnalysis>(*pruning);
        auto& curve = trimmed->curve;
        for (auto& point : curve.points) {
            const bool isNewest = pruning == prunings.back() &&
                                  (curve.gates ? point.target == curve.gates->target : &point == &curve.points.back());
            if (point.mask().weights() && point.canDropWeights() && !isNewest && held > limit) {
                held -= point.mask().weights()->bytes;
                point.dropWeights();
            }
        }
        m_document.exchange(*pruning, trimmed);
    }
}

} // namespace headscope
