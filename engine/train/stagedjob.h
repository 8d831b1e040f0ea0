#pragma once

#include "engine/core/errors.h"
#include "engine/jobs/job.h"
#include "engine/model/runtime.h"
#include "engine/prune/stage.h"

#include <future>
#include <utility>

namespace headscope {

/// The job of a `Work`, which is made of a stage and the other arguments, and has `Steps run()` and `interrupt()`.
template <typename Work>
class StagedJob : public Job {
public:
    template <typename... Arguments>
    explicit StagedJob(ProgressCallback progress, Arguments&&... arguments)
        : m_stage{{}, std::move(progress)}, m_work(m_stage, std::forward<Arguments>(arguments)...) {}

    State step(const Cancellation& cancellation) override {
        // Only once, since work in the background reads it.
        if (!std::exchange(m_hasBegun, true))
            m_stage.cancellation = cancellation;
        try {
            return m_steps.advance() ? State::Running : State::Finished;
        } catch (const std::exception& error) {
            if (!isOutOfMemory(error))
                throw;
        }
        m_work.interrupt();
        throw InputError("The device ran out of memory. ", Work::memoryAdvice);
    }

    void interrupt() override { m_work.interrupt(); }

private:
    bool m_hasBegun = false;
    Stage m_stage;
    Work m_work;
    /// Last, as it refers to the others.
    Steps m_steps = m_work.run();
};

/// Does long work that cannot pause on a thread of its own, so that other jobs go on meanwhile.
inline Steps inBackground(const std::function<void()>& work) {
    auto done = std::async(std::launch::async, [&work] {
        work();
        releaseWorkerThreads();
    });
    while (done.wait_for(std::chrono::milliseconds(5)) != std::future_status::ready)
        co_yield Steps::pause;
    done.get();
}

} // namespace headscope
