#include "engine/analysis/analysisjobs.h"
#include "engine/analysis/scorers.h"
#include "engine/core/shuffle.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

namespace headscope {
namespace {

/// Where outputs must be made before positions can be sampled from them, one is made for so many positions.
constexpr int positionsPerOutput = 4;

class ScoreJob : public WorkspaceJob {
public:
    ScoreJob(std::shared_ptr<Workspace> workspace, ScoreRequest request, Listener<ScoreMap> listener)
        : WorkspaceJob(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

    /// A first rough map is worth more than a click's later examples.
    Urgency urgency() const override {
        return m_map.done == 0 && (!m_dense || m_variant) ? Urgency::Prompt : Urgency::Background;
    }

private:
    State advance(const Cancellation& cancellation) override {
        workspace().requireData();
        if (!m_variant && !hasTargets(cancellation))
            return State::Running;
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

    /// LRP explains one prediction a sweep, so where an example has many, an item is a target cut off after one.
    bool samplesPositions() const {
        return m_request.kind == ScoreKind::Relevance && workspace().info().task != Task::Classification;
    }

    /// How many leading examples of the shuffle the items come from.
    int poolSize() const {
        const auto all = static_cast<int>(workspace().corpus().size());
        int wanted = m_request.examples;
        if (samplesPositions())
            wanted = workspace().info().hasAnswers
                         ? 0
                         : (m_request.targetPositions + positionsPerOutput - 1) / positionsPerOutput;
        return wanted > 0 ? std::min(wanted, all) : all;
    }

    /// Without labels or references, the dense model's outputs stand in. Takes a step towards them.
    bool hasTargets(const Cancellation& cancellation) {
        if (workspace().info().hasAnswers)
            return true;
        if (!m_dense)
            m_dense = workspace().runFor(Variant(workspace().model()), {.needsLoss = false});
        if (m_dense->finished() >= poolSize())
            return true;
        m_dense->advance(*m_dense, cancellation);
        m_listener.progress({"Running the dense model", std::min(m_dense->finished(), poolSize()), poolSize()});
        return false;
    }

    void start() {
        const int pool = poolSize();
        const auto opening = workspace().encoder().targetOpening();
        std::vector<Item> items;
        // For each item, the number of target positions up to its end.
        std::vector<int> ends;
        for (int position = 0; position < pool; ++position) {
            auto& item = items.emplace_back(itemOf(workspace().corpus()[position]));
            item.targetOpening = opening;
            if (m_dense)
                item.target = m_dense->outcome(position)->tokens;
            ends.push_back((ends.empty() ? 0 : ends.back()) + static_cast<int>(item.target.size()));
        }
        m_map = {.kind = m_request.kind,
                 .mask = m_request.mask,
                 .available = std::ssize(workspace().corpus()),
                 .unit = "examples"};
        if (samplesPositions()) {
            m_map.available = ends.back();
            m_map.unit = "target positions";
            m_items = samplePositions(items, ends);
        } else {
            m_items = std::move(items);
        }
        m_map.total = std::ssize(m_items);
        m_variant = std::make_unique<Variant>(workspace().model(), m_request.mask);
    }

    std::vector<Item> samplePositions(const std::vector<Item>& items, const std::vector<int>& ends) const {
        auto drawn = shuffledIndices(ends.back(), workspace().info().request.seed);
        if (m_request.targetPositions > 0)
            drawn.resize(std::min<std::size_t>(drawn.size(), m_request.targetPositions));
        std::vector<Item> sample;
        for (const int position : drawn) {
            const auto end = std::ranges::upper_bound(ends, position);
            const auto& item = items[end - ends.begin()];
            sample.push_back(item.upTo(item.target.size() - (*end - position - 1)));
        }
        return sample;
    }

    std::vector<Item> nextBatch() const {
        const auto& budget = workspace().budget();
        std::vector<Item> batch;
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
    std::shared_ptr<Run> m_dense;
    std::unique_ptr<Variant> m_variant;
    std::vector<Item> m_items;
    ScoreSums m_sums;
    ScoreMap m_map;
};

} // namespace

std::unique_ptr<Job> createScoreJob(std::shared_ptr<Workspace> workspace, ScoreRequest request,
                                    Listener<ScoreMap> listener) {
    return std::make_unique<ScoreJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
