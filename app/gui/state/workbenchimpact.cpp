// How the workbench measures its masks, and remembers their figures.
#include "app/gui/state/inspector.h"
#include "app/gui/state/workbench.h"

namespace headscope {
namespace {

bool holds(const Evaluation& evaluation, Metric metric) {
    return std::ranges::count(evaluation.estimates, metric, &Estimate::metric) > 0;
}

bool covers(const Evaluation& evaluation, const std::vector<Slice>& slices) {
    return slices.empty() || std::ranges::equal(evaluation.slices, slices, {}, &SliceFigures::name, &Slice::name);
}

} // namespace

const Evaluation* Workbench::HistoryEntry::bestFor(Metric metric) const {
    const Evaluation* best = nullptr;
    for (const auto& [chosen, evaluation] : evaluations)
        if (holds(*evaluation, metric) && (!best || evaluation->done > best->done))
            best = &*evaluation;
    return best;
}

void Workbench::setMetric(Metric metric) {
    if (std::exchange(m_metric, metric) == metric)
        return;
    emit metricChanged();
    evaluate();
}

void Workbench::setBeam(int beam) {
    if (std::exchange(m_decoding.beam, beam) == beam)
        return;
    recallOnlyStored();
    emit decodingChanged();
    evaluate();
    m_inspector->rerun();
}

const std::optional<Evaluation>& Workbench::evaluation() const {
    static const std::optional<Evaluation> none;
    const auto& evaluations = m_history[m_undoStack.index()].evaluations;
    const auto found = evaluations.find(m_metric);
    return found == evaluations.end() ? none : found->second;
}

void Workbench::evaluate() {
    m_evaluating.cancel();
    if (!evaluation() || !evaluation()->isComplete())
        recall();
    if (hasData() && !(evaluation() && evaluation()->isComplete() && covers(*evaluation(), m_impactSlices)))
        measure(m_undoStack.index());
    emit evaluationChanged();
}

void Workbench::remember(const Evaluation& evaluation) {
    if (!hasData() || !evaluation.isComplete() ||
        evaluation.done + evaluation.leftOut != std::ssize(info()->examples) || evaluation.beam != beam())
        return;
    std::erase_if(m_remembered, [&](const Evaluation& known) {
        return known.mask == evaluation.mask && known.leftOut == evaluation.leftOut &&
               std::ranges::equal(known.estimates, evaluation.estimates, {}, &Estimate::metric, &Estimate::metric);
    });
    m_remembered.emplace_back(evaluation).outputs = std::vector<std::string>();
}

bool Workbench::answers(const Evaluation& evaluation, const HistoryEntry& edit) const {
    return evaluation.mask.computesSameAs(edit.mask) &&
           evaluation.leftOut == overlapOf(*info(), edit.usedTexts()).leftOut();
}

void Workbench::recall() {
    const auto known = std::ranges::find_if(m_remembered, [this](const Evaluation& evaluation) {
        return holds(evaluation, m_metric) && answers(evaluation, currentEdit());
    });
    if (known == m_remembered.end())
        return;
    auto& recalled = m_history[m_undoStack.index()].evaluations[m_metric] = *known;
    std::ranges::stable_partition(recalled->estimates,
                                  [this](const Estimate& estimate) { return estimate.metric == m_metric; });
}

void Workbench::setImpactSlices(std::vector<Slice> slices) {
    if (slices == m_impactSlices)
        return;
    m_impactSlices = std::move(slices);
    if (!m_impactSlices.empty())
        evaluate();
}

std::optional<int> Workbench::unmeasuredEdit() const {
    for (int edit = static_cast<int>(m_history.size()) - 1; edit >= 0; --edit)
        if (!m_history[edit].bestFor(m_metric))
            return edit;
    return std::nullopt;
}

void Workbench::completeHistory() {
    if (const auto edit = unmeasuredEdit())
        measure(*edit);
}

void Workbench::measure(int edit) {
    const EvaluationRequest request{.mask = m_history[edit].mask,
                                    .metrics = info()->metricsAlongWith(m_metric),
                                    .decoding = m_decoding,
                                    .slices = m_impactSlices,
                                    .leftOut = m_history[edit].usedTexts()};
    m_evaluating.start<Evaluation>(
        "Evaluating", [&](auto listener) { return m_session.evaluate(m_workspace, request, std::move(listener)); },
        [this, edit](Evaluation evaluation) {
            evaluation.outputs = std::vector<std::string>();
            m_history[edit].evaluations[m_metric] = evaluation;
            if (!evaluation.mask.weights())
                remember(evaluation);
            emit evaluationChanged();
            const bool isTelling = evaluation.isComplete() || evaluation.done >= fewestExamplesForInterval;
            if (isTelling && evaluation.done > m_reviewedExamples) {
                m_reviewedExamples = evaluation.done;
                emit labelsReviewed(evaluation);
            }
            if (edit != m_undoStack.index() && evaluation.isComplete())
                completeHistory();
        });
}

} // namespace headscope
