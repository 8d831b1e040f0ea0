// Clicks heads in the real window while the heatmaps are still computing, and times the answers and the window.

#include "app/gui/shell/mainwindow.h"
#include "app/gui/state/desk.h"
#include "engine/core/shuffle.h"
#include "tests/bench/workloads.h"
#include "widgets/plots/heatmapview.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QTest>
#include <QTimer>
#include <ctime>

namespace {

using namespace headscope;
using namespace std::chrono_literals;

constexpr int clicks = 21;

void require(bool condition, const char* complaint) {
    if (!condition)
        qFatal("%s", complaint);
}

/// Unlike QTest's waits, these two sleep only as the application's own event loop does.
void runFor(std::chrono::milliseconds time) {
    QEventLoop loop;
    QTimer::singleShot(time, &loop, &QEventLoop::quit);
    loop.exec();
}

template <typename Condition>
void runUntil(Condition holds) {
    while (!holds())
        QApplication::processEvents(QEventLoop::WaitForMoreEvents);
}

void report(const char* what, std::vector<qint64> times) {
    std::ranges::sort(times);
    qInfo("  %s: median %lld ms (%lld to %lld)", what, times[times.size() / 2], times.front(), times.back());
}

class Bench {
public:
    explicit Bench(const OpenRequest& request) {
        QObject::connect(&m_desk.notices, &Notices::failed,
                         [](const QString& message) { require(false, qPrintable(message)); });
        m_window.show();
        m_window.open(request);
        runUntil([this] { return m_desk.impact.evaluation().has_value(); });
        m_heads = m_desk.document.info()->layout.heads();
        m_desk.scores.setSample(0);
        QObject::connect(&m_heartbeat, &QTimer::timeout,
                         [this] { m_longestStall = std::max(m_longestStall, m_sinceTick.restart()); });
        m_sinceTick.start();
        m_heartbeat.setTimerType(Qt::PreciseTimer);
        m_heartbeat.start(2ms);
    }

    void clickNewHeads() {
        std::vector<qint64> estimates, intervals;
        for (const int index : shuffledIndices(static_cast<int>(m_heads.size()), 1)) {
            // Each click finds the engine at another point of a step, with one head off and nothing memoised for it.
            m_desk.document.changeMask({}, {});
            runFor(200ms + 17ms * std::ssize(estimates));
            const auto sinceClick = clickUnderLoad(m_heads[index]);
            runUntil([this] { return m_desk.impact.evaluation().has_value(); });
            estimates.push_back(sinceClick.elapsed());
            runUntil([this] { return m_desk.impact.evaluation()->done >= fewestExamplesForInterval; });
            intervals.push_back(sinceClick.elapsed());
            if (estimates.size() == clicks)
                break;
        }
        report("first estimate", estimates);
        report("first interval", intervals);
    }

    void clickAKnownHead() {
        const auto head = *m_desk.document.mask().offHeads().begin();
        runUntil([this] { return m_desk.impact.evaluation()->isComplete(); });
        m_desk.scores.rescore();
        std::vector<qint64> answers;
        while (answers.size() < clicks) {
            m_desk.document.changeMask({}, {});
            runFor(100ms);
            const auto sinceClick = clickUnderLoad(head);
            runUntil([this] { return m_desk.impact.evaluation() && m_desk.impact.evaluation()->isComplete(); });
            // Paints it.
            QApplication::sendPostedEvents();
            answers.push_back(sinceClick.elapsed());
        }
        report("a mask seen before, until it is drawn", answers);
    }

    void rest() {
        m_heartbeat.stop();
        qInfo("  longest stall of the window: %lld ms", m_longestStall);
        while (m_desk.activities.shown())
            m_desk.activities.cancelShown();
        runFor(2s);
        const auto before = std::clock();
        runFor(5s);
        qInfo("  CPU time of all threads in 5 idle seconds: %ld ms", 1000 * (std::clock() - before) / CLOCKS_PER_SEC);
    }

private:
    QElapsedTimer clickUnderLoad(HeadId head) {
        require(m_desk.scores.isScoring(ScoreKind::Importance), "The heatmaps finished too early to be a load.");
        auto* heatmap = m_window.findChild<QWidget*>("importance")->findChild<HeatmapView*>();
        QElapsedTimer sinceClick;
        sinceClick.start();
        QTest::mouseClick(heatmap, Qt::LeftButton, {}, heatmap->cellRect(head).center());
        require(m_desk.document.mask().count() == 1, "A click had no effect.");
        return sinceClick;
    }

    MainWindow m_window;
    Desk& m_desk = m_window.desk();
    std::vector<HeadId> m_heads;
    QTimer m_heartbeat;
    QElapsedTimer m_sinceTick;
    qint64 m_longestStall = 0;
};

} // namespace

/// headscope-click-bench [FOLDER], where the folder holds sst2/ and wmt/.
int main(int argc, char** argv) {
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    for (const auto& [name, request] : bench::workloadsOf(argc, argv)) {
        qInfo("%s", name);
        Bench bench(request);
        bench.clickNewHeads();
        bench.clickAKnownHead();
        bench.rest();
    }
}
