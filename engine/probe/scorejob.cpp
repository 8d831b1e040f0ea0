#include "engine/probe/scorejob.h"

#include "engine/core/errors.h"
#include "engine/core/shuffle.h"
#include "engine/probe/analysisbatch.h"
#include "engine/probe/scorers.h"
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
        if (m_pool.empty())
            choosePool();
        if (!m_variant && !hasTargets(cancellation))
            return State::Running;
        if (!m_variant)
            start();
        if (m_scored < m_items.size())
            scoreNextBatch(cancellation);
        const bool isComplete = m_scored == m_items.size();
        if (isComplete) {
            for (auto* sums : {&m_sums.score, &m_sums.signedScore})
                sums->merge(*workspace().ranks(), workspace().info().layout, cancellation);
            m_map.done = m_map.total;
        }
        if (isComplete || workspace().budget().pace() == Pace::Interactive)
            publish();
        return isComplete ? State::Finished : State::Running;
    }

    void scoreNextBatch(const Cancellation& cancellation) {
        const auto rest = std::span(m_items).subspan(m_scored);
        const auto budget = isWidened() ? workspace().budget().widened() : workspace().budget();
        using Work = StepBudget::Work;
        const auto work = m_request.kind == ScoreKind::Confidence                           ? Work::Weights
                          : budget.allowsTape(costOf(rest.front(), Work::Analysis, budget)) ? Work::Analysis
                                                                                            : Work::Recomputation;
        const auto items = analysisBatch(rest, budget, work);
        const auto sums = scorer()(
            items,
            {.variant = *m_variant, .cancellation = cancellation, .recomputesLayers = work == Work::Recomputation});
        m_sums.score += sums.score;
        m_sums.signedScore += sums.signedScore;
        m_scored += items.size();
        m_map.done += std::ssize(items);
        m_listener.progress({"Scoring: " + std::string(scoreTitle(m_request.kind)), m_map.done, std::ssize(m_items)});
    }

    /// Relevance divides by small sums, and no score is taken in int8.
    bool isWidened() const {
        return m_request.kind == ScoreKind::Relevance || m_request.kind == ScoreKind::AttnLrp ||
               workspace().info().precision == Precision::Int8;
    }

    decltype(&sumImportance) scorer() const {
        switch (m_request.kind) {
        case ScoreKind::Importance: return m_request.isPerToken ? sumTokenImportance : sumImportance;
        case ScoreKind::Relevance: return sumRelevance;
        case ScoreKind::AttnLrp: return sumAttnLrp;
        case ScoreKind::Confidence: return sumConfidence;
        }
        throw std::logic_error("unknown score");
    }

    /// LRP explains one prediction a sweep, so where an example has many, an item is a target cut off after one.
    bool samplesPositions() const {
        const auto& info = workspace().info();
        return (m_request.kind == ScoreKind::Relevance || m_request.kind == ScoreKind::AttnLrp) &&
               !info.task->pools() && !info.hasContrasts();
    }

    /// The positions in the shuffle that the items come from.
    void choosePool() {
        const auto& corpus = workspace().corpus();
        for (int position = 0; position < std::ssize(corpus); ++position)
            if (!m_request.slice || std::ranges::binary_search(m_request.slice->examples, corpus[position].index))
                m_pool.push_back(position);
        m_examplesAvailable = std::ssize(m_pool);
        if (m_pool.empty())
            throw InputError("The slice has no example of this data.");
        int wanted = m_request.examples;
        if (samplesPositions())
            wanted = workspace().info().hasAnswers
                         ? 0
                         : (m_request.targetPositions + positionsPerOutput - 1) / positionsPerOutput;
        if (wanted > 0 && wanted < m_examplesAvailable)
            m_pool.resize(wanted);
    }

    /// Without labels or references, the dense model's outputs stand in. Takes a step towards them.
    bool hasTargets(const Cancellation& cancellation) {
        if (workspace().info().hasAnswers || workspace().info().task->makesNumbers())
            return true;
        if (!m_dense)
            m_dense = workspace().runFor(Variant(workspace().model()), {.needsLoss = false});
        const int needed = m_pool.back() + 1;
        if (m_dense->finished() >= needed)
            return true;
        m_dense->advanceTowards(needed, *m_dense, cancellation);
        m_listener.progress({"Running the original model", std::min(m_dense->finished(), needed), needed});
        return false;
    }

    void start() {
        const auto opening = workspace().encoder().targetOpening();
        std::vector<Item> items;
        // For each item, the number of target positions up to its end.
        std::vector<int> ends;
        for (const int position : m_pool) {
            auto& item = items.emplace_back(wholeItemOf(workspace().corpus()[position]));
            item.targetOpening = opening;
            if (m_dense)
                item.target = m_dense->outcome(position)->tokens;
            ends.push_back((ends.empty() ? 0 : ends.back()) + static_cast<int>(item.target.size()));
        }
        m_map = {.kind = m_request.kind,
                 .mask = m_request.mask,
                 .available = m_examplesAvailable,
                 .unit = "examples",
                 .isPerToken = m_request.isPerToken && m_request.kind == ScoreKind::Importance,
                 .slice = m_request.slice ? m_request.slice->name : ""};
        if (samplesPositions()) {
            m_map.available = ends.back();
            m_map.unit = "target positions";
            m_items = samplePositions(items, ends);
        } else {
            m_items = std::move(items);
        }
        m_map.total = std::ssize(m_items);
        m_items = workspace().ranks()->shareOf(m_items);
        m_variant =
            std::make_unique<Variant>(isWidened() ? widened(workspace().model()) : workspace().model(), m_request.mask);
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

    void publish() {
        m_map.raw = m_sums.score.means(m_request.mask);
        m_map.scaled = scaledScores(m_map.raw, m_request.kind);
        auto& withSign = m_request.kind == ScoreKind::AttnLrp ? m_map.signedMean : m_map.lossChangeGuess;
        withSign = m_sums.signedScore.means(m_request.mask);
        m_listener.result(m_map);
    }

    ScoreRequest m_request;
    Listener<ScoreMap> m_listener;
    std::vector<int> m_pool;
    std::int64_t m_examplesAvailable = 0;
    std::shared_ptr<Run> m_dense;
    std::unique_ptr<Variant> m_variant;
    /// This rank's.
    std::vector<Item> m_items;
    std::size_t m_scored = 0;
    ScoreSums m_sums;
    ScoreMap m_map;
};

} // namespace

std::unique_ptr<Job> createScoreJob(std::shared_ptr<Workspace> workspace, ScoreRequest request,
                                    Listener<ScoreMap> listener) {
    return std::make_unique<ScoreJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
