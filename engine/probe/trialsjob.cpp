#include "engine/probe/trialsjob.h"

#include "engine/core/errors.h"
#include "engine/task/maskgroup.h"
#include "engine/task/pairedruns.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

namespace headscope {
namespace {

constexpr std::size_t mostTimedMasks = 4;
constexpr double secondsPerTimedMask = 0.6;
/// Many sentences are in flight beside the finished ones, so fewer than this would overstate the time.
constexpr int fewestTimedTranslations = 384;

RunOptions prepare(TrialsRequest& request, const Workspace& workspace) {
    if (request.metrics.empty())
        request.metrics = {workspace.info().usualMetrics().front()};
    return runOptionsFor(request.metrics, request.decoding, workspace);
}

std::unique_ptr<PairedRuns> startRuns(Workspace& workspace, const PairedRuns::Options& options) {
    // Earlier trials' streams go: all that masks share is upstream of their changes.
    workspace.streams().focusOn(Variant(workspace.model(), options.baseline), Variant(workspace.model()));
    return std::make_unique<PairedRuns>(workspace, options);
}

class TrialsJob : public WorkspaceJob {
public:
    TrialsJob(std::shared_ptr<Workspace> workspace, TrialsRequest request, Listener<Trial> listener)
        : WorkspaceJob(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

private:
    State advance(const Cancellation& cancellation) override {
        if (m_next == std::ssize(m_request.masks))
            return State::Finished;
        if (!m_runs)
            startNext();
        // A step that runs out of memory drops the group, and the next mask forms a smaller one.
        if (auto group = std::move(m_group); !group)
            m_runs->advance(cancellation);
        else if (!group->advance(cancellation))
            m_group = std::move(group);
        const std::int64_t examples = m_runs->wanted();
        m_done = std::max(m_done, m_next * examples + (m_group ? m_group->examplesDone() : m_runs->done()));
        m_listener.progress({m_request.name, m_done, std::ssize(m_request.masks) * examples});
        if (m_runs->isComplete()) {
            auto evaluation = m_runs->evaluate(m_request.metrics, m_request.slices);
            if (evaluation.estimates.empty())
                throw InputError("The sample has no text long enough to predict from. Take a larger one.");
            m_runs.reset();
            m_group.reset();
            m_listener.result({m_next++, std::move(evaluation)});
        }
        return State::Running;
    }

    void startNext() {
        const auto options = prepare(m_request, workspace());
        m_runs = startRuns(workspace(), {m_request.masks[m_next], m_request.baseline, options, m_request.examples});
        m_group = MaskGroup::create(workspace(), std::span(m_request.masks).subspan(m_next), options, m_runs->wanted());
    }

    TrialsRequest m_request;
    Listener<Trial> m_listener;
    std::unique_ptr<PairedRuns> m_runs;
    /// Runs this mask and some of the next ones at once. May be null.
    std::unique_ptr<MaskGroup> m_group;
    int m_next = 0;
    std::int64_t m_done = 0;
};

class TrialsTimer : public WorkspaceJob {
public:
    TrialsTimer(std::shared_ptr<Workspace> workspace, TrialsRequest request, Listener<TimeEstimate> listener)
        : WorkspaceJob(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)) {}

    Urgency urgency() const override { return Urgency::Foreground; }

private:
    /// A run whose time stands for that of so many masks.
    struct Probe {
        PairedRuns::Options options;
        double masks = 0;
        int fewestExamples = 1;
    };

    State advance(const Cancellation& cancellation) override {
        if (!m_probes)
            m_probes = plan();
        m_listener.progress({"Estimating the time"});
        if (m_probes->empty()) {
            m_listener.result({m_seconds});
            return State::Finished;
        }
        const auto& probe = m_probes->back();
        if (!m_runs)
            m_runs = startRuns(workspace(), probe.options);
        const auto& run = m_runs->masked();
        // Ranks must stop at the same example, whatever their clocks say.
        const bool wasBrief = workspace().ranks()->count() == 1 && run.secondsFor(run.finished()) < secondsPerTimedMask;
        if (run.finished() < m_runs->wanted() && (run.finished() < probe.fewestExamples || wasBrief)) {
            m_runs->advance(cancellation);
            return State::Running;
        }
        m_seconds += probe.masks * run.secondsFor(m_runs->wanted());
        m_runs.reset();
        m_probes->pop_back();
        return State::Running;
    }

    std::vector<Probe> plan() {
        const auto options = prepare(m_request, workspace());
        const auto& masks = m_request.masks;
        const bool decodes = workspace().info().task->writes() && options.needsOutputs;
        // Masks in late layers cost less, so the probes spread over the list.
        const auto timed = std::min(decodes ? mostTimedMasks / 2 : mostTimedMasks, masks.size());
        std::vector<Probe> probes;
        probes.reserve(timed);
        for (std::size_t index = 0; index < timed; ++index)
            probes.push_back(
                {{masks[masks.size() * (2 * index + 1) / (2 * timed)], m_request.baseline, options, m_request.examples},
                 static_cast<double>(masks.size()) / static_cast<double>(timed),
                 decodes ? fewestTimedTranslations : 1});
        return probes;
    }

    TrialsRequest m_request;
    Listener<TimeEstimate> m_listener;
    std::optional<std::vector<Probe>> m_probes;
    std::unique_ptr<PairedRuns> m_runs;
    double m_seconds = 0;
};

} // namespace

std::unique_ptr<Job> createTrialsJob(std::shared_ptr<Workspace> workspace, TrialsRequest request,
                                     Listener<Trial> listener) {
    return std::make_unique<TrialsJob>(std::move(workspace), std::move(request), std::move(listener));
}

std::unique_ptr<Job> createTrialsTimer(std::shared_ptr<Workspace> workspace, TrialsRequest request,
                                       Listener<TimeEstimate> listener) {
    return std::make_unique<TrialsTimer>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
