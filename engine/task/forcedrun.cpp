#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/model/predictions.h"
#include "engine/task/kinds/choices.h"
#include "engine/task/kinds/numbers.h"
#include "engine/task/kinds/tags.h"
#include "engine/task/workspace.h"

#include <numeric>

namespace headscope {
namespace {

/// For all that takes one pass and no search.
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
            items.push_back(wholeItemOf(m_workspace.corpus()[position]));
        auto outcomes = forcedOutcomes(m_workspace, batch, items, pass, m_options.needsComparison);
        if (m_workspace.info().hasContrasts())
            describeContrasts(batch, outcomes);
        else if (const auto* task = m_workspace.info().task; !task->hasChoices && !task->makesNumbers())
            addOutputs(batch, outcomes);
        for (int position = finished(); position < batch.end; ++position)
            record(position, std::move(outcomes[position - batch.begin]));
    }

    void addOutputs(const EncodedBatch& batch, std::vector<Outcome>& outcomes) const {
        const auto& model = m_variant.model();
        const auto& encoder = m_workspace.encoder();
        const auto* task = m_workspace.info().task;
        TokenIds nextTokens;
        if (task->predictsNextToken && !task->hasMessages)
            nextTokens = bestOfEachRow(uncheckedLogitsOf(
                model, batch.encoded.index_select(0, indexTensor(batch.tokens.lastRows(), model.device()))));
        for (std::size_t index = 0; index < outcomes.size(); ++index) {
            auto& outcome = outcomes[index];
            if (task->classifies) {
                outcome.output = model.architecture.labels[outcome.tokens.front()];
                continue;
            }
            if (task->tags) {
                describeTags(outcome, m_workspace.corpus()[batch.begin + index], m_workspace.info().labels);
                continue;
            }
            if (!task->hasMessages)
                outcome.output =
                    nextTokens.empty() ? encoder.spelling(outcome.tokens) : encoder.spelling(nextTokens[index]);
            outcome.tokens = TokenIds();
        }
    }

    /// As in "Mary > John (top: the)".
    void describeContrasts(const EncodedBatch& batch, std::vector<Outcome>& outcomes) const {
        const auto& encoder = m_workspace.encoder();
        const auto bracketed = [&encoder](const TokenIds& ids) {
            return "[" + join(encoder.tokenizer().shownPieces(ids, Side::Source), "][") + "]";
        };
        for (int position = batch.begin; position < batch.end; ++position) {
            const auto& example = m_workspace.corpus()[position];
            const auto& contrast = *m_workspace.info().examples[example.index].contrast;
            auto& outcome = outcomes[position - batch.begin];
            const bool isWrongAhead = outcome.logitDifference < 0;
            const auto top = trimmed(encoder.spelling(outcome.tokens.front()));
            outcome.output = concat(trimmed(isWrongAhead ? contrast.wrong : contrast.right),
                                    outcome.logitDifference == 0 ? " = " : " > ",
                                    trimmed(isWrongAhead ? contrast.right : contrast.wrong));
            // Of two whole sentences, the first wins a tie.
            if (m_workspace.info().task->hasChoices)
                outcome.correct = isWrongAhead ? 0 : 1;
            else
                outcome.output += concat(" (top: ", top.empty() ? bracketed(outcome.tokens) : top, ")");
            outcome.tokenisation = bracketed(example.target) + " against " + bracketed(example.others.front().target);
            outcome.tokens = TokenIds();
        }
    }

    Workspace& m_workspace;
    Variant m_variant;
    RunOptions m_options;
};

/// Adds the verdict on a row as one prediction.
void addPrediction(Outcome& outcome, const Verdicts& verdicts, std::int64_t row) {
    ++outcome.predictions;
    outcome.tokens.push_back(verdicts.best[row]);
    outcome.confidence = verdicts.confidences[row];
    if (!verdicts.denseBest.empty()) {
        outcome.disagreements += verdicts.best[row] != verdicts.denseBest[row] ? 1 : 0;
        outcome.divergence += verdicts.divergences[row];
    }
}

/// From the item's rows, which begin with `first`.
Outcome contrastOutcome(const Item& item, const Verdicts& verdicts, std::int64_t first) {
    const auto right = std::span(verdicts.losses).subspan(first, item.target.size());
    const auto wrong = std::span(verdicts.losses).subspan(first + right.size(), item.wrong()->target.size());
    Outcome outcome;
    addPrediction(outcome, verdicts, first + static_cast<std::int64_t>(item.wrong()->firstDifference));
    outcome.loss = std::accumulate(right.begin(), right.end(), 0.0);
    outcome.logitDifference = std::accumulate(wrong.begin(), wrong.end(), 0.0) - outcome.loss;
    outcome.correct = outcome.logitDifference > 0 ? 1 : 0;
    outcome.goldProbability = static_cast<float>(std::exp(-outcome.loss));
    return outcome;
}

} // namespace

std::vector<Outcome> forcedOutcomes(Workspace& workspace, const EncodedBatch& batch, const std::vector<Item>& items,
                                    const Pass& pass, bool compares) {
    const auto& model = pass.variant.model();
    const ForcedBatch forced(model, items);
    DenseStates dense;
    if (compares) {
        const Variant original(workspace.model());
        const Pass densePass{original, pass.cancellation};
        const auto encoded = workspace.encodeBatchAt(batch.begin, densePass).encoded;
        dense = {workspace.model().get(), workspace.streams().states(batch.begin, forced, encoded, densePass)};
    }
    const auto states = workspace.streams().states(batch.begin, forced, batch.encoded, pass);
    if (model.architecture.task->makesNumbers())
        return numberOutcomes(forced, items, states, dense);
    const auto verdicts = judge(model, states, forced.targets, dense);

    std::vector<Outcome> outcomes(items.size());
    std::int64_t row = 0;
    for (std::size_t index = 0; index < items.size(); ++index) {
        if (items[index].relation == Relation::Choices) {
            const auto& example = workspace.info().examples[workspace.corpus()[batch.begin + index].index];
            outcomes[index] = choiceOutcome(items[index], example, verdicts, std::exchange(row, forced.ends[index]),
                                            workspace.encoder());
            continue;
        }
        if (items[index].wrong()) {
            outcomes[index] = contrastOutcome(items[index], verdicts, std::exchange(row, forced.ends[index]));
            continue;
        }
        for (auto& outcome = outcomes[index]; row < forced.ends[index]; ++row) {
            const auto best = verdicts.best[row];
            addPrediction(outcome, verdicts, row);
            outcome.loss += verdicts.losses[row];
            outcome.correct += best == forced.targets[row] ? 1 : 0;
            outcome.labels = {static_cast<int>(forced.targets[row]), static_cast<int>(best)};
            outcome.goldProbability = std::exp(-verdicts.losses[row]);
        }
    }
    return outcomes;
}

std::shared_ptr<Run> createForcedRun(Workspace& workspace, const Variant& variant, const RunOptions& options) {
    return std::make_shared<ForcedRun>(workspace, variant, options);
}

} // namespace headscope
