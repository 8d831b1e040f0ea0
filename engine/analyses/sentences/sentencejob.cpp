#include "engine/analyses/sentences/sentencejob.h"

#include "engine/task/metrics/valuemetrics.h"
#include "engine/task/pairedruns.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

namespace headscope {
namespace {

/// Bounds a step here, where a row may cost a chrF, and the receiver's work for one report.
constexpr int rowsPerStep = 500;

SentenceSide sideOf(const Outcome& outcome, Damage damage) {
    SentenceSide side{outcome.output, std::nullopt, outcome.labels.predicted, outcome.confidence};
    if (damage == Damage::ChrfDrop)
        side.score = chrfScore(outcome.chrf);
    else if (damage == Damage::ProbabilityDrop)
        side.score = outcome.goldProbability;
    else if (damage == Damage::LogitDifferenceDrop)
        side.score = outcome.logitDifference;
    else if (damage == Damage::Shift)
        side.score = outcome.values.front();
    else if (damage == Damage::NdcgDrop)
        side.score = ndcgAtTen(outcome);
    else if (damage == Damage::LossRise && outcome.predictions > 0)
        side.score = outcome.loss / outcome.predictions;
    if (damage == Damage::ProbabilityDrop || damage == Damage::LogitDifferenceDrop)
        side.isRight = outcome.correct > 0;
    return side;
}

Flip flipOf(const SentenceRow& row, const WorkspaceInfo& info) {
    const auto &before = row.before, &after = row.after;
    if (before.isRight != after.isRight)
        return *after.isRight ? Flip::WrongToRight : Flip::RightToWrong;
    // Two of a classifier's outputs may have one name.
    const bool isSame = info.task->classifies ? before.label == after.label : before.output == after.output;
    if (isSame || info.hasContrasts() || info.task->makesNumbers())
        return Flip::None;
    return after.isRight.has_value() ? Flip::WrongToWrong : Flip::Unjudged;
}

std::optional<double> damageOf(const SentenceRow& row, const Outcome& masked, Damage damage) {
    const auto &before = row.before, &after = row.after;
    if (damage == Damage::Kl || damage == Damage::CosineDistance)
        return masked.divergence;
    // Two empty outputs have a chrF of zero, though nothing has changed.
    if (damage == Damage::ChrfFromDense)
        return before.output == after.output ? 0 : 100 - chrfScore(countChrf(after.output, {before.output}));
    if (!before.score || !after.score)
        return std::nullopt;
    if (damage == Damage::Shift)
        return std::abs(*after.score - *before.score);
    return damage == Damage::LossRise ? *after.score - *before.score : *before.score - *after.score;
}

class SentenceJob : public WorkspaceJob {
public:
    SentenceJob(std::shared_ptr<Workspace> workspace, SentenceRequest request, Listener<SentenceReport> listener)
        : WorkspaceJob(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

    /// Only in the background does it run the model. Rows that an evaluation has finished need not wait for that.
    Urgency urgency() const override {
        return !m_runs || m_runs->done() > m_taken ? Urgency::Foreground : Urgency::Background;
    }

private:
    State advance(const Cancellation& cancellation) override {
        if (!m_runs)
            start();
        else if (m_runs->done() == m_taken)
            m_runs->advance(cancellation);

        for (const int end = std::min(m_runs->done(), m_taken + rowsPerStep); m_taken < end; ++m_taken)
            m_report.rows.push_back(rowAt(m_taken));
        m_listener.progress({"Comparing sentences", m_taken, m_runs->wanted()});
        const bool isComplete = m_taken == m_runs->wanted();
        if (isComplete || (workspace().budget().pace() == Pace::Interactive && !m_report.rows.empty()))
            m_listener.result(std::exchange(m_report, {}));
        return isComplete ? State::Finished : State::Running;
    }

    void start() {
        const auto metric = m_request.sharesPassWith.value_or(workspace().info().usualMetrics().front());
        auto options = runOptionsFor({metric}, m_request.decoding, workspace());
        options.needsOutputs = true;
        const Variant original(workspace().model());
        workspace().streams().focusOn(Variant(workspace().model(), m_request.mask), original);
        m_original = workspace().runFor(original, options);
        m_runs = std::make_unique<PairedRuns>(workspace(), PairedRuns::Options{m_request.mask, {}, options});
    }

    SentenceRow rowAt(int position) const {
        const auto& info = workspace().info();
        const auto damage = damageFor(info);
        const auto& original = *m_original->outcome(position);
        const auto& masked = *m_runs->masked().outcome(position);
        SentenceRow row{workspace().corpus()[position].index, sideOf(original, damage), sideOf(masked, damage)};
        row.flip = flipOf(row, info);
        row.tokens = original.tokenisation;
        if (!m_request.mask.isEmpty())
            row.damage = damageOf(row, masked, damage);
        if (damage == Damage::ProbabilityDrop && info.task->classifies)
            row.gold = original.labels.gold;
        return row;
    }

    SentenceRequest m_request;
    Listener<SentenceReport> m_listener;
    std::unique_ptr<PairedRuns> m_runs;
    /// The pair's baseline, by position.
    std::shared_ptr<Run> m_original;
    int m_taken = 0;
    SentenceReport m_report;
};

} // namespace

std::unique_ptr<Job> createSentenceJob(std::shared_ptr<Workspace> workspace, SentenceRequest request,
                                       Listener<SentenceReport> listener) {
    return std::make_unique<SentenceJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
