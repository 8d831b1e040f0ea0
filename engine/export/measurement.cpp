#include "engine/export/measurement.h"

#include "engine/core/errors.h"
#include "engine/jobs/jobrunner.h"
#include "engine/model/runtime/devices.h"
#include "engine/model/runtime/threads.h"
#include "engine/task/pairedruns.h"
#include "engine/task/timing/stopwatch.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

#include <future>

namespace headscope {
namespace {

/// A run takes a variant without gates or overrides for the dense model, with which it would compare nothing.
Variant asChanged(const std::shared_ptr<const Model>& model) {
    return {model, {}, {}, std::make_shared<Overrides>(*model, std::map<BranchId, Linear>())};
}

/// The export runs in a private copy of the workspace, so that its short life leaves no cache stale.
class MeasurementJob : public WorkspaceJob {
public:
    MeasurementJob(std::shared_ptr<Workspace> open, std::shared_ptr<const Model> reloaded, const ExportRequest& request,
                   const ExportContext& context, Evaluation& result)
        : WorkspaceJob(privateCopyOf(*open, open->model(), context.pace)), m_open(std::move(open)),
          m_reloaded(std::move(reloaded)), m_request(request), m_progress(context.progress), m_result(result) {}

private:
    State advance(const Cancellation& cancellation) override {
        if (!m_exported) {
            m_options = runOptionsFor(m_request.metrics, m_request.decoding, workspace());
            m_original = m_open->runFor(Variant(m_open->model()), m_options);
            m_exported = workspace().runFor(asChanged(m_reloaded), m_options);
        }
        if (auto& behind = m_original->finished() <= m_exported->finished() ? *m_original : *m_exported;
            !behind.isComplete())
            advanceRun(behind, cancellation);
        const int done = std::min(m_original->finished(), m_exported->finished());
        const auto total = static_cast<int>(workspace().corpus().size());
        m_progress({"Measuring the export", done, total});
        if (done < total)
            return State::Running;
        m_result = evaluate(total);
        return State::Finished;
    }

    void advanceRun(Run& run, const Cancellation& cancellation) const {
        try {
            run.advance(*m_original, cancellation);
        } catch (const std::exception& error) {
            // The job's own retry shrinks only the private copy's batches.
            if (&run == m_original.get() && isOutOfMemory(error))
                m_open->shrink();
            throw;
        }
    }

    Evaluation evaluate(int total) const {
        Evaluation evaluation{m_request.mask, total, total, m_request.decoding.beam};
        // In the file's order, the bootstrap draws the examples that sacreBLEU would.
        std::vector<OutcomePair> pairs(total);
        const bool hasOutputs = !workspace().info().task->writes() || m_options.needsOutputs;
        bool predicts = !workspace().info().task->predictsOwnText();
        for (int position = 0; position < total; ++position) {
            const OutcomePair pair{m_original->outcome(position), m_exported->outcome(position)};
            pairs.at(workspace().corpus()[position].index) = pair;
            predicts = predicts || pair.masked->predictions > 0;
            evaluation.changedOutputs += hasOutputs && pair.masked->output != pair.baseline->output ? 1 : 0;
        }
        for (const auto metric : predicts ? m_request.metrics : std::vector<Metric>())
            evaluation.estimates.push_back(compare(metric, pairs));
        if (const auto& info = workspace().info(); info.task->classifies && info.hasAnswers) {
            std::vector<const Outcome*> original(pairs.size());
            std::ranges::transform(pairs, original.begin(), &OutcomePair::baseline);
            reviewLabels(workspace().labels(), original, true, evaluation);
        }
        return evaluation;
    }

    std::shared_ptr<Workspace> m_open;
    std::shared_ptr<const Model> m_reloaded;
    const ExportRequest& m_request;
    const ProgressCallback& m_progress;
    Evaluation& m_result;
    RunOptions m_options;
    std::shared_ptr<Run> m_original;
    std::shared_ptr<Run> m_exported;
};

class ExportTimingJob : public Job {
public:
    ExportTimingJob(const Workspace& open, const Model& reloaded, TimedWork work, Speed& result)
        : m_stopwatch(open, work, m_stage), m_steps(m_stopwatch.timePaired(reloaded, *open.model(), result)) {}

    State step(const Cancellation& cancellation) override {
        m_stage.cancellation = cancellation;
        return m_steps.advance() ? State::Running : State::Finished;
    }

private:
    Stage m_stage;
    Stopwatch m_stopwatch;
    Steps m_steps;
};

void runOnEngine(std::unique_ptr<Job> work, const ExportContext& context) {
    releaseWorkerThreads();
    const auto promise = std::make_shared<std::promise<Ending>>();
    auto future = promise->get_future();
    const auto job =
        context.engine.submit(std::move(work), "", [promise](const Ending& ending) { promise->set_value(ending); });
    while (future.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready)
        if (context.cancellation.isCancelled())
            job.cancel();
    future.get().requireDone();
}

} // namespace

Evaluation measureExport(const std::shared_ptr<Workspace>& workspace, const std::shared_ptr<const Model>& reloaded,
                         const ExportRequest& request, const ExportContext& context) {
    Evaluation result;
    runOnEngine(std::make_unique<MeasurementJob>(workspace, reloaded, request, context, result), context);
    return result;
}

Speed timeExport(const std::shared_ptr<Workspace>& workspace, const Model& reloaded, const ExportRequest& request,
                 const ExportContext& context) {
    context.progress({"Timing the export", 0, 1});
    // The open set's budget belongs to the engine's thread.
    const auto copy = privateCopyOf(*workspace, workspace->model(), context.pace);
    const auto earlier = request.speed.value_or(Speed());
    Speed result;
    runOnEngine(
        std::make_unique<ExportTimingJob>(*copy, reloaded, TimedWork{earlier.batchSize, earlier.length}, result),
        context);
    return result;
}

} // namespace headscope
