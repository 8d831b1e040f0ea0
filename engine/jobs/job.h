#pragma once

#include "engine/core/cancellation.h"

#include <functional>

namespace headscope {

/// Work cut into short steps, so that something more urgent can run in between.
class Job {
public:
    enum class Urgency {
        Background,
        /// The user is watching it converge.
        Foreground,
        /// The user is waiting for it.
        Prompt,
        /// The user has acted and has had no answer yet.
        Immediate
    };
    enum class State { Running, Finished };

    virtual ~Job() = default;

    /// Does one bounded piece of work and publishes what it has.
    virtual State step(const Cancellation& cancellation) = 0;
    /// Asked before every step, so a job can give way once its first figures are out.
    virtual Urgency urgency() const { return Urgency::Background; }
    /// Called once if the job is cancelled, for it to save its work. An exception fails the job.
    virtual void interrupt() {}
};

/// A job of one long step, for a thread on which nothing needs to overtake it.
class SingleStepJob : public Job {
public:
    explicit SingleStepJob(std::function<void(const Cancellation&)> work) : m_work(std::move(work)) {}

    State step(const Cancellation& cancellation) override {
        m_work(cancellation);
        return State::Finished;
    }

private:
    std::function<void(const Cancellation&)> m_work;
};

} // namespace headscope
