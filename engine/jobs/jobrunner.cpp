#include "engine/jobs/jobrunner.h"

#include "engine/core/errors.h"

#include <algorithm>
#include <sys/resource.h>

namespace headscope {
namespace {

Job::State stepOrInterrupt(Job& job, const Cancellation& cancellation) {
    try {
        cancellation.check();
        return job.step(cancellation);
    } catch (const Cancelled&) {
        job.interrupt();
        throw;
    }
}

/// On Linux this concerns the calling thread alone. A larger step would starve it beside other programs.
void giveWay() {
    constexpr int step = 5;
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + step);
}

} // namespace

JobRunner::JobRunner(Priority priority) : m_thread([this, priority] { run(priority); }) {}

JobRunner::~JobRunner() {
    {
        const std::lock_guard lock(m_mutex);
        m_stopping = true;
        for (const auto& entry : m_entries)
            entry.cancellation.cancel();
    }
    m_wake.notify_one();
    m_thread.join();
}

Cancellation JobRunner::submit(std::unique_ptr<Job> job, std::string channel, EndCallback ended) {
    Cancellation cancellation;
    const std::lock_guard lock(m_mutex);
    if (m_stopping)
        cancellation.cancel();
    for (const auto& entry : m_entries)
        if (!channel.empty() && entry.channel == channel)
            entry.cancellation.cancel();
    m_entries.push_back({std::move(job), std::move(channel), std::move(ended), cancellation});
    m_wake.notify_one();
    return cancellation;
}

void JobRunner::run(Priority priority) {
    if (priority == Priority::Background)
        giveWay();
    // Cancelled jobs go first: ending them costs nothing and frees their memory.
    const auto rank = [](const Entry& entry) {
        return std::pair(entry.cancellation.isCancelled(), entry.job->urgency());
    };
    std::unique_lock lock(m_mutex);
    while (true) {
        m_wake.wait(lock, [this] { return m_stopping || !m_entries.empty(); });
        if (m_entries.empty())
            return;
        const auto next = std::ranges::max_element(m_entries, {}, rank);
        lock.unlock();
        const auto ending = step(*next);
        if (ending) {
            next->job.reset();
            next->ended(*ending);
        }
        lock.lock();
        if (ending)
            m_entries.erase(next);
        else
            m_entries.splice(m_entries.end(), m_entries, next);
    }
}

std::optional<Ending> JobRunner::step(Entry& entry) {
    try {
        if (stepOrInterrupt(*entry.job, entry.cancellation) == Job::State::Running)
            return std::nullopt;
        return Ending{};
    } catch (const Cancelled& cancelled) {
        return Ending{Ending::Status::Cancelled, cancelled.what()};
    } catch (const LabelMismatch& mismatch) {
        return Ending{Ending::Status::BadInput, mismatch.what(), mismatch.offer};
    } catch (const InputError& error) {
        return Ending{Ending::Status::BadInput, error.what()};
    } catch (const std::exception& error) {
        // LibTorch appends a stack trace to its messages.
        const std::string message = error.what();
        return Ending{Ending::Status::Failed, message.substr(0, message.find('\n'))};
    }
}

} // namespace headscope
