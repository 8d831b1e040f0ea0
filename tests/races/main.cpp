// Submits, supersedes and cancels jobs from several threads, and destroys the runner in the middle of them.
#include "engine/jobs/jobrunner.h"
#include "engine/jobs/steps.h"

#include <array>
#include <deque>
#include <iostream>
#include <random>

namespace {

using namespace headscope;

constexpr int rounds = 60;
constexpr int submitters = 3;
constexpr int jobsEach = 100;

/// Unguarded, as the engine's caches are: only the runner's thread may touch it.
struct Ledger {
    long steps = 0;
    long endings = 0;
    long endingsOfLiveJobs = 0;
};

class CountingJob : public Job {
public:
    CountingJob(Ledger& ledger, std::shared_ptr<bool> isAlive, unsigned draw)
        : m_ledger(ledger), m_isAlive(std::move(isAlive)), m_draw(draw) {}
    ~CountingJob() override { *m_isAlive = false; }

    State step(const Cancellation& cancellation) override {
        cancellation.check();
        return m_work.advance() ? State::Running : State::Finished;
    }
    Urgency urgency() const override { return static_cast<Urgency>((m_draw + m_ledger.steps) % 4); }
    void interrupt() override { ++m_ledger.steps; }

private:
    Steps work() {
        for (unsigned step = 0; step < m_draw % 50; ++step) {
            ++m_ledger.steps;
            co_yield Steps::pause;
        }
        if (m_draw % 7 == 0)
            throw InputError("A job that fails.");
    }

    Ledger& m_ledger;
    std::shared_ptr<bool> m_isAlive;
    unsigned m_draw;
    Steps m_work = work();
};

Cancellation submitOne(JobRunner& runner, Ledger& ledger, unsigned draw) {
    const auto isAlive = std::make_shared<bool>(true);
    const auto ended = [&ledger, isAlive](const Ending&) {
        ++ledger.endings;
        ledger.endingsOfLiveJobs += *isAlive ? 1 : 0;
    };
    return runner.submit(std::make_unique<CountingJob>(ledger, isAlive, draw),
                         draw % 3 == 0 ? "" : std::to_string(draw % 5), ended);
}

bool endsEveryJobOnce(unsigned seed) {
    Ledger ledger;
    {
        JobRunner runner;
        std::deque<std::jthread> threads;
        for (int thread = 0; thread < submitters; ++thread) {
            threads.emplace_back([&, random = std::mt19937(seed * submitters + thread)]() mutable {
                std::vector<Cancellation> cancellations;
                for (int job = 0; job < jobsEach; ++job) {
                    cancellations.push_back(submitOne(runner, ledger, random()));
                    if (random() % 3 == 0)
                        cancellations[random() % cancellations.size()].cancel();
                    std::this_thread::yield();
                }
            });
        }
    }
    return ledger.endings == long{submitters} * jobsEach && ledger.endingsOfLiveJobs == 0 && ledger.steps > 0;
}

/// Two runners count on one ledger. The flags are relaxed, so that they order nothing.
void commitRace() {
    Ledger ledger;
    std::atomic<int> waiting = 0;
    std::atomic<int> done = 0;
    const auto count = [&](const Cancellation&) {
        const int turn = waiting.fetch_add(1, std::memory_order_relaxed);
        while (waiting.load(std::memory_order_relaxed) < 2 || done.load(std::memory_order_relaxed) < turn)
            std::this_thread::yield();
        ++ledger.steps;
        done.fetch_add(1, std::memory_order_relaxed);
    };
    std::array<JobRunner, 2> runners;
    for (auto& runner : runners)
        runner.submit(std::make_unique<SingleStepJob>(count), "", [](const Ending&) {});
    while (done.load(std::memory_order_relaxed) < 2)
        std::this_thread::yield();
}

} // namespace

int main(int argc, char**) {
    if (argc > 1) {
        commitRace();
        return 0;
    }
    for (unsigned seed = 0; seed < rounds; ++seed) {
        if (!endsEveryJobOnce(seed)) {
            std::cerr << "With seed " << seed << ", a job did not end exactly once, after it was destroyed.\n";
            return 1;
        }
    }
    return 0;
}
