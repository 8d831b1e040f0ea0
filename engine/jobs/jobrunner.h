#pragma once

#include "engine/core/listener.h"
#include "engine/jobs/job.h"

#include <condition_variable>
#include <list>
#include <mutex>
#include <optional>
#include <thread>

namespace headscope {

/// A thread that steps the most urgent of its jobs. Equally urgent jobs take turns.
class JobRunner {
public:
    using EndCallback = std::function<void(const Ending&)>;

    /// A background thread, and those that it starts, give way to the window when cores are short.
    enum class Priority { Normal, Background };

    explicit JobRunner(Priority priority = Priority::Normal);
    /// Cancels every job and waits for the thread.
    ~JobRunner();
    JobRunner(const JobRunner&) = delete;
    JobRunner& operator=(const JobRunner&) = delete;

    /// Never waits for a step. The job cancels earlier ones on its channel; without a channel it stands alone.
    Cancellation submit(std::unique_ptr<Job> job, std::string channel, EndCallback ended);

private:
    struct Entry {
        std::unique_ptr<Job> job;
        std::string channel;
        EndCallback ended;
        Cancellation cancellation;
    };

    void run(Priority priority);
    static std::optional<Ending> step(Entry& entry);

    std::mutex m_mutex;
    std::condition_variable m_wake;
    std::list<Entry> m_entries;
    bool m_stopping = false;
    std::thread m_thread;
};

} // namespace headscope
