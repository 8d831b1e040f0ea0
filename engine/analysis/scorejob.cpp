#include "engine/analysis/analysisjobs.h"
#include "engine/analysis/scorers.h"
#include "engine/core/shuffle.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

namespace headscope {
namespace {

class ScoreJob : public WorkspaceJob {
public:
    ScoreJob(std::shared_ptr<Workspace> workspace, ScoreRequest request, Listener<ScoreMap> listener)
        : WorkspaceJob(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

    /// A first rough map is worth more than a click's later examples.
    Urgency urgency() const override { return m_map.done == 0 ? Urgency::Prompt : Urgency::Background; }

private:
    State advance(const Cancellation& cancellation) override {
        if (!m_variant)
            start();
        const auto items = nextBatch();
        const auto sums = scorer()(items, {*m_variant, cancellation});
        m_sums.score += sums.score;
        m_sums.lossChangeGuess += sums.lossChangeGuess;
        m_map.done += std::ssize(items);
        m_listener.progress({"Scoring " + std::string(scoreName(m_request.kind)), m_map.done, m_map.total});
        if (m_map.isComplete() || workspace().budget().pace() == Pace::Interactive)
            publish();
        return m_map.isComplete() ? State::Finished : State::Running;
    }

    decltype(&sumImportance) scorer() const {
        if (m_request.kind == ScoreKind::Importance)
            return sumImportance;
        return m_request.kind == ScoreKind::Relevance ? sumRelevance : sumConfidence;
    }

    void start() {
        workspace().requireData();
        // LRP explains one prediction a sweep, so a translator's item is a target cut off after one position.
        const bool byPosition = m_request.kind == ScoreKind::Relevance && workspace().info().task == Task::Translation;
        std::vector<TraceItem> items;
        for (const auto& example : workspace().corpus())
            for (auto length = byPosition ? 1 : example.target.size(); length <= example.target.size(); ++length)
                items.push_back({&example.source, std::span(example.target).first(length)});
        m_map = {.kind = m_request.kind,
                 .mask = m_request.mask,
                 .available = std::ssize(items),
                 .unit = byPosition ? "target positions" : "examples"};
        const int sample = byPosition ? m_request.targetPositions : m_request.examples;
        m_map.total = sample > 0 ? std::min<std::int64_t>(sample, m_map.available) : m_map.available;

        m_items = items;
        if (byPosition)
            std::ranges::transform(shuffledIndices(static_cast<int>(items.size()), workspace().info().request.seed),
                                   m_items.begin(), [&items](int index) { return items[index]; });
        m_items.resize(m_map.total);
        m_variant = std::make_unique<Variant>(workspace().model(), m_request.mask);
    }

    std::vector<TraceItem> nextBatch() const {
        const auto& budget = workspace().budget();
        std::vector<TraceItem> batch;
        Cost cost;
        for (const auto& item : std::span(m_items).subspan(m_map.done)) {
            cost += budget.costOf(StepBudget::Work::Analysis, item.source->ids.size(), item.target.size());
            if (!batch.empty() && !budget.allows(cost))
                break;
            budget.requireRoomFor(cost);
            batch.push_back(item);
        }
        return batch;
    }

    void publish() {
        m_map.scaled = m_map.raw = m_sums.score.means(m_request.mask);
        m_map.lossChangeGuess = m_sums.lossChangeGuess.means(m_request.mask);
        if (m_request.kind != ScoreKind::Confidence)
            m_map.scaled = m_map.raw.normalisedPerLayer(
                m_request.kind == ScoreKind::Importance ? HeadScores::Norm::Euclidean : HeadScores::Norm::Sum);
        m_listener.result(m_map);
    }

    ScoreRequest m_request;
    Listener<ScoreMap> m_listener;
    std::unique_ptr<Variant> m_variant;
    std::vector<TraceItem> m_items;
    ScoreSums m_sums;
    ScoreMap m_map;
};

} // namespace

std::unique_ptr<Job> createScoreJob(std::shared_ptr<Workspace> workspace, ScoreRequest request,
                                    Listener<ScoreMap> listener) {
    return std::make_unique<ScoreJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
