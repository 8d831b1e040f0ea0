#pragma once

#include "engine/core/listener.h"
#include "engine/core/pace.h"
#include "engine/jobs/job.h"
#include "engine/probe/trials.h"
#include "engine/study/analysis.h"

namespace headscope {

/// Finished trials of one request, kept where a later run finds them.
class TrialLog {
public:
    virtual ~TrialLog() = default;
    virtual std::optional<Evaluation> find(const HeadMask& mask) const = 0;
    virtual void add(const Evaluation& evaluation) = 0;
};

/// What a front end may add to a run. Each is called on the engine's thread, and may be unset.
struct Companions {
    /// For lines that tell how the work goes.
    std::function<void(const std::string&)> note;
    std::function<std::unique_ptr<TrialLog>(const WorkspaceInfo&, const TrialsRequest&)> openTrialLog;
};

/// Runs an analysis, with the urgency of the job that this follows. It publishes copies of the analysis and its parts.
class Context : public Job {
public:
    Context(const Analysis& question, Pace pace, Listener<std::shared_ptr<Analysis>> listener, Companions companions);

    State step(const Cancellation& cancellation) override;
    Urgency urgency() const override;
    void interrupt() override;

    /// Runs the job that `create` makes, and publishes after `take` has had each result.
    template <typename Input, typename Request, typename Result, typename Take>
    Steps follow(std::unique_ptr<Job> (*create)(Input, Request, Listener<Result>), std::type_identity_t<Input> input,
                 std::type_identity_t<Request> request, Take take) {
        const auto takeAndPublish = [this, take](Result result) {
            take(std::move(result));
            publish(*m_current);
        };
        m_job = create(std::move(input), std::move(request), {takeAndPublish, m_listener.progress});
        return stepsOfJob();
    }

    /// Measures the request's masks, in any order. It must name its metrics.
    Steps runTrials(WorkspaceHandle set, TrialsRequest request, std::function<void(Trial)> take);
    /// Runs another analysis, which is a result of its own too.
    Steps include(Analysis& part);
    void publish(const Analysis& analysis) const { m_listener.result(analysis.clone()); }
    void note(const std::string& text) const;
    Pace pace() const { return m_pace; }

    // For an analysis that runs the model in its own steps.
    /// From now on they take turns with other work.
    void takeTurns() { m_takesTurns = true; }
    /// The present step's.
    const Cancellation& cancellation() const { return m_cancellation; }
    /// Publishes how far it has come, and ends the step: `co_yield context.report("Patching")`.
    Steps::Pause report(const char* stage) const;

private:
    Steps stepsOfJob();

    std::shared_ptr<Analysis> m_analysis;
    Analysis* m_current;
    Pace m_pace;
    Listener<std::shared_ptr<Analysis>> m_listener;
    Companions m_companions;
    Cancellation m_cancellation;
    bool m_takesTurns = false;
    std::unique_ptr<Job> m_job;
    Steps m_steps = include(*m_analysis);
};

} // namespace headscope
