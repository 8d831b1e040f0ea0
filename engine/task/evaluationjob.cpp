#include "engine/task/evaluationjob.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/task/significance.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

namespace headscope {
namespace {

// A job has the engine to itself for so many examples; then it takes turns with the heatmaps.
constexpr int urgentMaskedExamples = 256;
constexpr int urgentBaselineExamples = 32;
/// Each estimate rests on this much more than the one before, which bounds the time spent on resampling.
constexpr double growthPerEstimate = 1.05;

OutputHealth healthOf(const std::vector<OutcomePair>& pairs) {
    OutputHealth health;
    BleuCounts counts;
    for (const auto& pair : pairs) {
        counts += pair.masked->bleu;
        health.empty += trimmed(pair.masked->output).empty() ? 1 : 0;
        health.capped += pair.masked->wasCapped ? 1 : 0;
    }
    health.lengthRatio = lengthRatio(counts);
    return health;
}

void requireAvailable(Metric metric, const WorkspaceInfo& info) {
    std::vector<std::string> names;
    for (const auto available : info.availableMetrics()) {
        if (available == metric)
            return;
        names.emplace_back(metricName(available));
    }
    throw InputError(info.hasAnswers ? "This model's task" : "Data without labels or references", " has no ",
                     metricName(metric), ". Ask for one of: ", join(names, ", "), ".");
}

class EvaluationJob : public WorkspaceJob {
public:
    EvaluationJob(std::shared_ptr<Workspace> workspace, EvaluationRequest request, Listener<Evaluation> listener)
        : WorkspaceJob(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

    ~EvaluationJob() override {
        // The baseline keeps its sentences in flight: the next click needs it too.
        if (m_masked != m_baseline)
            m_masked->suspend();
    }

    Urgency urgency() const override {
        if (m_published == 0)
            return Urgency::Immediate;
        const int urgent = m_request.mask.isEmpty() ? urgentBaselineExamples : urgentMaskedExamples;
        return m_published < urgent ? Urgency::Foreground : Urgency::Background;
    }

private:
    State advance(const Cancellation& cancellation) override {
        // Other jobs share the runs, and may have finished them since the last step.
        if (!m_masked)
            start();
        else if (auto& behind = m_baseline->finished() <= m_masked->finished() ? *m_baseline : *m_masked;
                 !behind.isComplete())
            behind.advance(*m_baseline, cancellation);

        const int done = std::min(m_baseline->finished(), m_masked->finished());
        const auto total = std::ssize(workspace().corpus());
        m_listener.progress({"Evaluating", done, total});
        const bool isDue = workspace().budget().pace() == Pace::Interactive && done >= firstEstimateExamples &&
                           done > m_published * growthPerEstimate;
        if (isDue || done == total)
            publish(done);
        return done == total ? State::Finished : State::Running;
    }

    void start() {
        workspace().requireData();
        const auto& info = workspace().info();
        if (m_request.metrics.empty())
            m_request.metrics = metricsOf(info.task, info.hasAnswers);
        // Without references, the dense model's translations are what the masked model is compared on.
        m_options = {m_request.decoding, !info.hasAnswers, false};
        for (const auto metric : m_request.metrics) {
            requireAvailable(metric, info);
            if (comparesWithDense(metric))
                m_options.needsComparison = true;
            else
                (metric == Metric::Loss ? m_options.needsLoss : m_options.needsOutputs) = true;
        }
        const Variant original(workspace().model());
        const Variant masked(workspace().model(), m_request.mask);
        workspace().streams().focusOn(masked, original);
        auto baseline = workspace().runFor(original, m_options);
        m_masked = workspace().runFor(masked, m_options);
        m_baseline = std::move(baseline);
    }

    void publish(int done) {
        const auto& corpus = workspace().corpus();
        // In the file's order, so that the bootstrap draws the examples that sacreBLEU would.
        std::map<int, OutcomePair> byIndex;
        for (int position = 0; position < done; ++position)
            byIndex[corpus[position].index] = {m_baseline->outcome(position), m_masked->outcome(position)};

        Evaluation evaluation{m_request.mask, done, static_cast<int>(corpus.size()), m_request.decoding.beam};
        std::vector<OutcomePair> pairs;
        for (const auto& [index, pair] : byIndex) {
            pairs.push_back(pair);
            evaluation.changedOutputs += pair.masked->output != pair.baseline->output ? 1 : 0;
            if (evaluation.isComplete())
                evaluation.outputs.push_back(pair.masked->output);
        }
        // A language model's first examples may all be too short to predict anything of.
        const auto& info = workspace().info();
        if (isLanguageModelling(info.task) &&
            std::ranges::all_of(pairs, [](const auto& pair) { return pair.masked->predictions == 0; }))
            return;
        if (info.task == Task::Classification && info.hasAnswers) {
            std::vector<const Outcome*> original(pairs.size());
            std::ranges::transform(pairs, original.begin(), &OutcomePair::baseline);
            reviewLabels(workspace().labels(), original, evaluation);
        }
        for (const auto metric : m_request.metrics)
            evaluation.estimates.push_back(m_request.mask.isEmpty() ? measure(metric, pairs) : compare(metric, pairs));
        if (info.task == Task::Translation && m_options.needsOutputs)
            evaluation.health = healthOf(pairs);
        m_published = done;
        m_listener.result(std::move(evaluation));
    }

    EvaluationRequest m_request;
    Listener<Evaluation> m_listener;
    RunOptions m_options;
    std::shared_ptr<Run> m_baseline;
    std::shared_ptr<Run> m_masked;
    int m_published = 0;
};

} // namespace

std::unique_ptr<Job> createEvaluationJob(std::shared_ptr<Workspace> workspace, EvaluationRequest request,
                                         Listener<Evaluation> listener) {
    return std::make_unique<EvaluationJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
