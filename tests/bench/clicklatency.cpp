// Clicks heads in the real window while the heatmaps are still computing, and times the first measured estimate.

#include "app/gui/mainwindow.h"
#include "app/gui/scoreboard.h"
#include "engine/core/shuffle.h"
#include "widgets/heatmapview.h"

#include <QApplication>
#include <QElapsedTimer>
#include <QTest>
#include <QTimer>

namespace {

using namespace headscope;

constexpr int clicks = 21;
constexpr int patience = 600'000;

void require(bool condition, const char* complaint) {
    if (!condition)
        qFatal("%s", complaint);
}

void measure(const char* name, const OpenRequest& request) {
    MainWindow window;
    auto& workbench = window.workbench();
    QObject::connect(&workbench, &Workbench::failed,
                     [](const QString& message) { require(false, qPrintable(message)); });
    window.show();
    window.open(request);
    const auto hasEstimate = [&workbench] { return workbench.evaluation().has_value(); };
    const auto hasInterval = [&workbench] { return workbench.evaluation()->done >= fewestExamplesForInterval; };
    require(QTest::qWaitFor(hasEstimate, patience), "The model did not open.");
    workbench.scoreboard().setSample(0);

    qint64 longestStall = 0;
    QElapsedTimer sinceTick;
    QTimer heartbeat;
    QObject::connect(&heartbeat, &QTimer::timeout, [&] { longestStall = std::max(longestStall, sinceTick.restart()); });
    sinceTick.start();
    heartbeat.start(5);

    auto* heatmap = window.findChild<QWidget*>("importance")->findChild<HeatmapView*>();
    const auto heads = workbench.info()->layout.heads();
    const auto order = shuffledIndices(static_cast<int>(heads.size()), 1);
    std::vector<qint64> waits, intervalWaits;
    for (int click = 0; click < clicks; ++click) {
        // Each click finds the engine at another point of a step, with one head off and nothing memoised for it.
        workbench.changeMask({}, {});
        QTest::qWait(400 + 37 * click);
        require(workbench.isScoring(ScoreKind::Importance), "The heatmaps finished too early to be a load.");
        QElapsedTimer sinceClick;
        sinceClick.start();
        QTest::mouseClick(heatmap, Qt::LeftButton, {}, heatmap->cellRect(heads[order[click]]).center());
        require(workbench.mask().count() == 1 && QTest::qWaitFor(hasEstimate, patience), "A click had no effect.");
        waits.push_back(sinceClick.elapsed());
        require(QTest::qWaitFor(hasInterval, patience), "No interval came.");
        intervalWaits.push_back(sinceClick.elapsed());
    }
    std::ranges::sort(waits);
    std::ranges::sort(intervalWaits);
    qInfo("%s: first estimate after %lld ms (median of %d clicks; %lld to %lld), first interval after %lld ms; longest "
          "stall of the window %lld ms",
          name, waits[clicks / 2], clicks, waits.front(), waits.back(), intervalWaits[clicks / 2], longestStall);
}

} // namespace

/// headscope-click-bench [FOLDER], where the folder holds sst2/ and wmt/.
int main(int argc, char** argv) {
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    const QApplication application(argc, argv);
    const std::filesystem::path data = argc > 1 ? argv[1] : "../shared/data";
    measure("DistilBERT, SST-2 dev",
            {"distilbert/distilbert-base-uncased-finetuned-sst-2-english", {data / "sst2/dev.tsv"}});
    measure(
        "t5-small, 300 of newstest2013",
        {"google-t5/t5-small",
         {.path = data / "wmt/newstest2013.en-de.en", .references = {data / "wmt/newstest2013.en-de.de"}, .limit = 300},
         "translate English to German: "});
}
