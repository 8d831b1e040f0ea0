#include "engine/study/context.h"

#include "engine/core/wording.h"
#include "engine/probe/trialsjob.h"

namespace headscope {

Context::Context(const Analysis& question, Pace pace, Listener<std::shared_ptr<Analysis>> listener,
                 Companions companions)
    : m_analysis(question.clone()), m_current(m_analysis.get()), m_pace(pace), m_listener(std::move(listener)),
      m_companions(std::move(companions)) {}

Job::State Context::step(const Cancellation& cancellation) {
    m_cancellation = cancellation;
    return m_steps.advance() ? State::Running : State::Finished;
}

Job::Urgency Context::urgency() const {
    // Between jobs there is next to nothing to do, and the next may be urgent.
    return m_job ? m_job->urgency() : m_takesTurns ? Urgency::Background : Urgency::Immediate;
}

void Context::interrupt() {
    if (m_job)
        m_job->interrupt();
}

Steps Context::stepsOfJob() {
    while (m_job->step(m_cancellation) == State::Running)
        co_yield Steps::pause;
    m_job.reset();
}

Steps Context::include(Analysis& part) {
    auto* whole = std::exchange(m_current, &part);
    co_yield part.run(*this);
    publish(part);
    m_current = whole;
}

Steps Context::runTrials(WorkspaceHandle set, TrialsRequest request, std::function<void(Trial)> take) {
    const auto log = m_companions.openTrialLog ? m_companions.openTrialLog(infoOf(set), request) : nullptr;
    const auto masks = std::exchange(request.masks, {});
    std::vector<int> missing;
    for (int index = 0; index < std::ssize(masks); ++index) {
        if (auto logged = log ? log->find(masks[index]) : std::nullopt) {
            take({index, std::move(*logged)});
        } else {
            missing.push_back(index);
            request.masks.push_back(masks[index]);
        }
    }
    if (m_companions.note && !missing.empty()) {
        auto timing = follow(createTrialsTimer, set, request, [&](TimeEstimate estimate) {
            note(concat(request.name, ": ", missing.size(), missing.size() == 1 ? " mask" : " masks",
                        " to measure, about ", spellDuration(estimate.seconds), '.'));
        });
        co_yield std::move(timing);
    }
    auto trials = follow(createTrialsJob, set, request, [&](Trial trial) {
        if (log)
            log->add(trial.evaluation);
        take({missing[trial.index], std::move(trial.evaluation)});
    });
    co_yield std::move(trials);
}

Steps::Pause Context::report(const char* stage) const {
    const auto extent = m_current->extent();
    m_listener.progress({stage, extent.done, extent.total});
    publish(*m_current);
    return Steps::pause;
}

void Context::note(const std::string& text) const {
    if (m_companions.note)
        m_companions.note(text);
}

} // namespace headscope
