#include "engine/model/predictions.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

/// Classification and language modelling, which take one pass and no search.
class ForcedRun : public Run {
public:
    ForcedRun(Workspace& workspace, Variant variant, const RunOptions& options)
        : Run(workspace.corpus().size()), m_workspace(workspace), m_variant(std::move(variant)), m_options(options) {}

private:
    void step(Run&, const Cancellation& cancellation) override {
        const Pass pass{m_variant, cancellation};
        const auto batch = m_workspace.encodeBatchAt(finished(), pass);
        std::vector<Item> items;
        for (int position = batch.begin; position < batch.end; ++position)
            items.push_back(itemOf(m_workspace.corpus()[position]));
        auto outcomes = forcedOutcomes(m_workspace, batch, items, pass, m_options.needsComparison);
        addOutputs(batch, outcomes);
        for (int position = finished(); position < batch.end; ++position)
            record(position, std::move(outcomes[position - batch.begin]));
    }

    void addOutputs(const EncodedBatch& batch, std::vector<Outcome>& outcomes) const {
        const auto& model = m_variant.model();
        const auto& encoder = m_workspace.encoder();
        const auto task = model.architecture.task;
        TokenIds nextTokens;
        if (task == Task::CausalLanguageModelling)
            nextTokens = bestOfEachRow(
                logitsOf(model, batch.encoded.index_select(0, indexTensor(batch.tokens.lastRows(), model.device()))));
        for (std::size_t index = 0; index < outcomes.size(); ++index) {
            auto& outcome = outcomes[index];
            if (task == Task::Classification) {
                outcome.output = model.architecture.labels[outcome.tokens.front()];
                continue;
            }
            outcome.output =
                nextTokens.empty() ? encoder.spelling(outcome.tokens) : encoder.spelling(nextTokens[index]);
            outcome.tokens = TokenIds();
        }
    }

    Workspace& m_workspace;
    Variant m_variant;
    RunOptions m_options;
};

} // namespace

std::vector<Outcome> forcedOutcomes(Workspace& workspace, const EncodedBatch& batch, const std::vector<Item>& items,
                                    const Pass& pass, bool compares) {
    const auto& model = pass.variant.model();
    const ForcedBatch forced(model, items);
    Tensor denseStates;
    if (compares) {
        const Variant original(workspace.model());
        const Pass densePass{original, pass.cancellation};
        denseStates = workspace.streams().states(batch.begin, forced,
                                                 workspace.encodeBatchAt(batch.begin, densePass).encoded, densePass);
    }
    const auto states = workspace.streams().states(batch.begin, forced, batch.encoded, pass);
    const auto verdicts = judge(model, states, forced.targets, denseStates);

    std::vector<Outcome> outcomes(items.size());
    std::int64_t row = 0;
    for (std::size_t index = 0; index < items.size(); ++index) {
        for (auto& outcome = outcomes[index]; row < forced.ends[index]; ++row) {
            const auto best = verdicts.best[row];
            ++outcome.predictions;
            outcome.tokens.push_back(best);
            outcome.loss += verdicts.losses[row];
            outcome.correct += best == forced.targets[row] ? 1 : 0;
            outcome.labels = {static_cast<int>(forced.targets[row]), static_cast<int>(best)};
            outcome.confidence = verdicts.confidences[row];
            outcome.goldProbability = std::exp(-verdicts.losses[row]);
            if (compares) {
                outcome.disagreements += best != verdicts.denseBest[row] ? 1 : 0;
                outcome.divergence += verdicts.divergences[row];
            }
        }
    }
    return outcomes;
}

std::shared_ptr<Run> createForcedRun(Workspace& workspace, const Variant& variant, const RunOptions& options) {
    return std::make_shared<ForcedRun>(workspace, variant, options);
}

} // namespace headscope
