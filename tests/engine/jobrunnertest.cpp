#include "engine/jobs/jobrunner.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

#include <future>
#include <sys/resource.h>

namespace headscope::test {
namespace {

/// Writes its letter into the log at each step.
class LetterJob : public Job {
public:
    LetterJob(std::string& log, char letter, int steps, Urgency urgency = Urgency::Background)
        : m_log(log), m_letter(letter), m_steps(steps), m_urgency(urgency) {}

    State step(const Cancellation&) override {
        m_log += m_letter;
        return --m_steps > 0 ? State::Running : State::Finished;
    }
    Urgency urgency() const override { return m_urgency; }

private:
    std::string& m_log;
    char m_letter;
    int m_steps;
    Urgency m_urgency;
};

/// A runner that starts only once all jobs are queued, so that their order is certain.
struct HeldRunner {
    HeldRunner() {
        add(std::make_unique<SingleStepJob>([this](const Cancellation&) {
            isHolding = true;
            release.get_future().wait();
        }));
        waitFor(isHolding);
    }

    void add(std::unique_ptr<Job> job, const std::string& channel = {}) {
        ++running;
        runner.submit(std::move(job), channel, [this](const Ending& ending) {
            endings.push_back(ending);
            isIdle = --running == 0;
        });
    }

    void finish() {
        release.set_value();
        waitFor(isIdle);
    }

    std::string log;
    std::vector<Ending> endings;
    std::promise<void> release;
    std::atomic<int> running = 0;
    std::atomic<bool> isHolding = false;
    std::atomic<bool> isIdle = false;
    JobRunner runner;
};

} // namespace

class JobRunnerTest : public QObject {
    Q_OBJECT

private slots:
    void runsTheUrgentFirstAndEqualsInTurns() {
        HeldRunner held;
        held.add(std::make_unique<LetterJob>(held.log, 'a', 2));
        held.add(std::make_unique<LetterJob>(held.log, 'b', 3));
        held.add(std::make_unique<LetterJob>(held.log, 'U', 2, Job::Urgency::Immediate));
        held.finish();
        QCOMPARE(held.log, "UUababb");
    }

    void letsTheLatestOnAChannelWin() {
        HeldRunner held;
        held.add(std::make_unique<LetterJob>(held.log, 'a', 1), "score");
        held.add(std::make_unique<LetterJob>(held.log, 'x', 1));
        held.add(std::make_unique<LetterJob>(held.log, 'b', 1), "score");
        held.add(std::make_unique<LetterJob>(held.log, 'y', 1));
        held.finish();
        QCOMPARE(held.log, "xby");
        QCOMPARE(held.endings[1].status, Ending::Status::Cancelled);
    }

    void failsOnlyTheJobThatThrows() {
        HeldRunner held;
        held.add(std::make_unique<SingleStepJob>([](const Cancellation&) { throw std::logic_error("broken\ntrace"); }));
        held.add(std::make_unique<LetterJob>(held.log, 'a', 2));
        held.finish();
        QCOMPARE(held.endings[1].status, Ending::Status::Failed);
        QCOMPARE(held.endings[1].message, "broken");
        QCOMPARE(held.log, "aa");
    }

    void lowersThePriorityOfABackgroundThreadAlone() {
        const auto nicenessAt = [](JobRunner::Priority priority) {
            std::promise<int> niceness;
            const auto read = [&niceness](const Cancellation&) { niceness.set_value(getpriority(PRIO_PROCESS, 0)); };
            auto answer = niceness.get_future();
            JobRunner runner(priority);
            runner.submit(std::make_unique<SingleStepJob>(read), "", [](const Ending&) {});
            return answer.get();
        };
        const int own = getpriority(PRIO_PROCESS, 0);
        if (own == PRIO_MAX - 1)
            QSKIP("The tests already run at the lowest priority.");
        QVERIFY(nicenessAt(JobRunner::Priority::Background) > own);
        QCOMPARE(nicenessAt(JobRunner::Priority::Normal), own);
    }

    void cancelsALongStepWhenDestroyed() {
        std::atomic<bool> hasStarted = false;
        Ending ending;
        const auto endless = [&hasStarted](const Cancellation& cancellation) {
            for (hasStarted = true;; std::this_thread::yield())
                cancellation.check();
        };
        {
            JobRunner runner;
            runner.submit(std::make_unique<SingleStepJob>(endless), "", [&ending](const Ending& how) { ending = how; });
            waitFor(hasStarted);
        }
        QCOMPARE(ending.status, Ending::Status::Cancelled);
    }
};

REGISTER_SUITE(JobRunnerTest);

} // namespace headscope::test

#include "jobrunnertest.moc"
