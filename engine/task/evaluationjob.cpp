#include "engine/task/evaluationjob.h"

#include "engine/task/pairedruns.h"
#include "engine/task/placecheck.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

namespace headscope {
namespace {

// A job has the engine to itself for so many examples; then it takes turns with the heatmaps.
constexpr int urgentMaskedExamples = 256;
constexpr int urgentBaselineExamples = 32;
/// Each estimate rests on this much more than the one before, which bounds the time spent on resampling.
constexpr double growthPerEstimate = 1.05;
/// Beside a GPU's pass, resampling that often would take most of the time.
constexpr double growthOnGpu = 1.5;

class EvaluationJob : public WorkspaceJob {
public:
    EvaluationJob(std::shared_ptr<Workspace> workspace, EvaluationRequest request, Listener<Evaluation> listener)
        : WorkspaceJob(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

    Urgency urgency() const override {
        if (m_published == 0)
            return Urgency::Immediate;
        const int urgent = m_request.mask.isEmpty() ? urgentBaselineExamples : urgentMaskedExamples;
        return m_published < urgent ? Urgency::Foreground : Urgency::Background;
    }

private:
    State advance(const Cancellation& cancellation) override {
        if (!m_runs)
            start();
        else
            m_runs->advance(cancellation);

        const int done = m_runs->done();
        m_listener.progress({"Evaluating", done, m_runs->wanted()});
        const double growth = workspace().model()->device().is_cpu() ? growthPerEstimate : growthOnGpu;
        const bool isDue = workspace().budget().pace() == Pace::Interactive && done >= firstEstimateExamples &&
                           done > m_published * growth;
        if (isDue || m_runs->isComplete())
            publish();
        return m_runs->isComplete() ? State::Finished : State::Running;
    }

    void start() {
        if (m_request.metrics.empty())
            m_request.metrics = workspace().info().usualMetrics();
        m_placeWarning = checkPlaces(workspace(), m_request.mask);
        const auto options = runOptionsFor(m_request.metrics, m_request.decoding, workspace());
        const auto focus = m_request.isOnlyMask ? &StreamCache::focusOnPair : &StreamCache::focusOn;
        (workspace().streams().*focus)(Variant(workspace().model(), m_request.mask), Variant(workspace().model()));
        PairedRuns::Options paired{m_request.mask, {}, options, m_request.examples};
        if (auto overlap = overlapOf(workspace().info(), m_request.leftOut); overlap.leftOut() > 0)
            paired.isLeftOut = std::move(overlap.isShared);
        m_runs = std::make_unique<PairedRuns>(workspace(), std::move(paired));
    }

    void publish() {
        auto evaluation = m_runs->evaluate(m_request.metrics, m_request.slices);
        if (evaluation.estimates.empty())
            return;
        std::vector<const Outcome*> original;
        for (const auto& [index, pair] : m_runs->pairsByIndex()) {
            original.push_back(pair.baseline);
            if (evaluation.isComplete())
                evaluation.outputs.push_back(pair.masked->output);
        }
        if (const auto& info = workspace().info(); info.task->classifies && info.hasAnswers)
            reviewLabels(workspace().labels(), original, m_runs->isComplete(), evaluation);
        evaluation.placeWarning = m_placeWarning;
        m_published = m_runs->done();
        m_listener.result(std::move(evaluation));
    }

    EvaluationRequest m_request;
    Listener<Evaluation> m_listener;
    std::unique_ptr<PairedRuns> m_runs;
    std::string m_placeWarning;
    int m_published = 0;
};

} // namespace

std::unique_ptr<Job> createEvaluationJob(std::shared_ptr<Workspace> workspace, EvaluationRequest request,
                                         Listener<Evaluation> listener) {
    return std::make_unique<EvaluationJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
