#include "app/gui/controls/pruningtext.h"
#include "engine/analyses/prune/prune.h"
#include "engine/analyses/prune/prunejob.h"
#include "engine/report/report.h"
#include "tests/support/manyrows.h"
#include "tests/support/pruningdriver.h"

#include <QContextMenuEvent>

namespace headscope::test {
namespace {

/// The engine's points for the same request, without a window.
std::vector<PrunePoint> coldPoints(const PruningSets& sets, PruneRequest request) {
    BlockingSession cold;
    request.evaluation = cold.open(sets.reported);
    request.metrics = {Metric::Loss};
    const auto calibration =
        cold.collect<WorkspaceHandle>(&Session::openData, request.evaluation, sets.calibration).back();
    std::vector<PrunePoint> points;
    for (auto& update : cold.collect<PruneUpdate>(createPruneJob, calibration, request))
        if (update.point)
            points.push_back(std::move(*update.point));
    return points;
}

/// Stops the run as soon as its curve has so many points.
void stopAt(PruningDriver& user, std::size_t points) {
    auto* curves = &user.desk().curves;
    const QObject listening;
    QObject::connect(curves, &CurveBrowser::changed, &listening, [&user, curves, points] {
        if (curves->running() && curves->running()->points.size() == points)
            user.pressRun();
    });
    user.prune();
}

} // namespace

/// The Shrink page's controls, curves and timings, and the locks.
class ShrinkPageTest : public QObject {
    Q_OBJECT

private slots:
    void drawsWhatTheEngineFindsForEachMethod() {
        const PruningSets sets;
        PruningDriver user(sets);
        QCOMPARE(user.says("pruneSplit"), "Calibrates on train.tsv, and reports on dev.tsv.");
        user.chooseMethods({"refit", "michel", "random"});
        user.prune();
        QCOMPARE(user.curveNames(), (QStringList{"Cut and refit", "Importance, scored once", "Random order"}));
        QCOMPARE(user.caveat(), "");
        int index = 0;
        for (const auto method : {PruneMethod::Refit, PruneMethod::Michel, PruneMethod::Random}) {
            const auto expected = coldPoints(sets, {.method = method, .share = 0.5});
            const auto& curve = user.curves().at(index++);
            QVERIFY(curve.isFinal);
            QCOMPARE(curve.points.size(), expected.size());
            const auto& last = curve.points.back();
            const auto& estimate = expected.back().evaluation.estimates.front();
            QCOMPARE(2 * last.x, static_cast<double>(user.info().layout.heads().size()));
            if (method == PruneMethod::Random) {
                VERIFY_CLOSE(last.y, expected.back().overSeeds.front().mean, 1e-4);
                VERIFY_CLOSE(last.yRange->high, expected.back().overSeeds.front().highest, 1e-4);
            } else {
                VERIFY_CLOSE(last.y, estimate.value, 1e-4);
                VERIFY_CLOSE(last.yRange->low, estimate.baseline + estimate.interval->low, 1e-4);
            }
        }
        const auto lines = savedLines(user.figure());
        const auto metrics = std::ssize(user.info().metricsAlongWith(Metric::Loss));
        QCOMPARE(lines.size(), 1 + 3 * metrics * std::ssize(user.curves().front().points));
        QVERIFY(lines[1 + metrics].startsWith("refit,"));
        VERIFY_CONTAINS(lines[1 + metrics], "train.tsv");
        VERIFY_CONTAINS(user.figure().caption, "of train.tsv calibrate");
    }

    void runsEachAttentionKindSeparately() {
        PruningDriver user(Fixture("t5").request);
        user.chooseMethods({"michel"});
        pick(user, {"pruneKinds", "Each attention kind"});
        user.prune();
        QCOMPARE(user.curveNames(),
                 (QStringList{"Importance, scored once", "Importance, scored once, encoder",
                              "Importance, scored once, decoder", "Importance, scored once, cross"}));
        const auto& heads = user.desk().curves.shown().back()->points.back().mask().offHeads();
        QVERIFY(!heads.empty());
        for (const auto head : heads)
            QCOMPARE(head.layer.kind, AttentionKind::Cross);

        // A second run of one method and kinds takes the first one's place.
        pick(user, {"pruneKinds", "Each attention kind"});
        user.prune();
        QCOMPARE(user.curveNames(), (QStringList{"Importance, scored once, encoder", "Importance, scored once, decoder",
                                                 "Importance, scored once, cross", "Importance, scored once"}));
        user.choose("search", "Beam 2");
        QVERIFY(user.curves().empty());
        user.chooseMethods({});
        QVERIFY(!user.runButton()->isEnabled());
        VERIFY_CONTAINS(user.says("finding"), "Choose a method");
    }

    void splitsOneFileAndStopsWithinTheLargestDrop() {
        PruningDriver user(Fixture("distilbert").request);
        VERIFY_CONTAINS(user.says("pruneSplit"), "distilbert.tsv will be split");
        user.choose("pruneBudget", "As few heads");
        user.onPage<QDoubleSpinBox>("pruneDrop")->setValue(0.02);
        user.prune();
        const auto& curve = *user.desk().curves.shown().at(0);
        QCOMPARE(curve.plan.request.maxDrop, 0.02);
        QVERIFY(curve.split.isOneFile && curve.split.selection > 0);
        QCOMPARE(user.says("summary"), toQString(curve.split.description));
        QVERIFY(user.curves().at(0).isFinal);
        QVERIFY(curve.points.back().mask().count() < std::ssize(user.info().layout.heads()));
    }

    void marksAStoppedCurveAndDropsThoseThatWait() {
        PruningDriver user(Fixture("distilbert").request);
        user.chooseMethods({"michel", "random"});
        stopAt(user, 2);
        QCOMPARE(user.curveNames(), QStringList{"Importance, scored once (stopped)"});
        QVERIFY(!user.curves().front().isFinal);
        QCOMPARE(user.caveat(), "Partial: Importance, scored once (stopped).");
        VERIFY_CONTAINS(savedLines(user.figure()).back(), "Partial");
    }

    void theSetsCanBeSwappedBeforeARunsFirstPoint() {
        const PruningSets sets;
        PruningDriver user(sets);
        auto& document = user.desk().document;
        std::shared_ptr<PruneAnalysis> begun;
        connect(&document, &Document::resultChanged, this, [&] {
            if (const auto* pruning = document.study().latest<PruneAnalysis>(); pruning && !begun)
                begun = std::make_shared<PruneAnalysis>(*pruning);
        });
        user.prune();
        document.disconnect(this);
        QVERIFY(begun && begun->curve.points.empty());
        user.desk().curves.clear();
        document.put(begun);
        document.swapSets();
        user.settle();
        QCOMPARE(user.info().request.data.path, sets.calibration.data.path);
        VERIFY_CONTAINS(toQString(reportOf(document.study())), "The original model, on 16 examples");
    }

    void neverMixesCurvesOfOtherExamplesOrMetrics() {
        const PruningSets sets;
        PruningDriver user(sets);
        user.chooseMethods({"michel"});
        user.prune();
        user.choose("pruneData", "Calibrate on dev.tsv");
        QVERIFY(user.curves().empty());
        VERIFY_CONTAINS(user.caveat(), "Curves not shown");
        user.prune();
        QCOMPARE(user.point(0, 1).measured.evaluation.total, 16);

        user.choose("pruneData", "Calibrate on train.tsv");
        QCOMPARE(user.curves().size(), 1U);
        QCOMPARE(user.point(0, 1).measured.evaluation.total, 32);
        user.choose("metric", "Accuracy");
        QCOMPARE(user.curves().at(0).points.at(1).y, user.point(0, 1).estimate(Metric::Accuracy)->value);
        user.choose("metric", "KL");
        QVERIFY(user.curves().empty());
        pick(user, {"File", "Close second"});
        QCOMPARE(user.desk().curves.all().size(), 0U);
    }

    void splitsTwoSetsThatAreOneFile() {
        PruningDriver user(Fixture("distilbert").request);
        user.desk().opener.addSet({user.info().request.data});
        user.settle();
        QCOMPARE(user.choices("pruneData"), QStringList{"Split distilbert.tsv (first)"});
    }

    void keepsLockedHeadsAndCountsThemOutOfTheSavings() {
        PruningDriver user(Fixture("distilbert").request);
        const auto all = user.info().layout.heads();
        const auto layer = user.info().layout.heads(all.front().layer);
        const auto saved = [&user](const std::string& off) {
            const auto bytes = [&user](const HeadMask& mask) {
                return static_cast<double>(footprintOf(user.desk().document.workspace(), mask, 8).fileBytes);
            };
            return QString("(%1%)").arg(100 - 100 * bytes(maskOf(user.desk().document.workspace(), off)) / bytes({}), 0,
                                        'f', 0);
        };
        VERIFY_CONTAINS(user.says("savings"), QString("all %1 removable").arg(all.size()));
        VERIFY_CONTAINS(user.says("savings"), saved("enc.*.*"));

        QTest::keyClick(user.heatmap(), Qt::Key_L, Qt::ShiftModifier);
        QContextMenuEvent rightClick(QContextMenuEvent::Mouse, user.heatmap()->cellRect(all.back()).center(), {});
        QApplication::sendEvent(user.heatmap(), &rightClick);
        auto* menu = user.find<QMenu>();
        for (auto* action : menu->actions())
            if (action->text().startsWith("Lock head"))
                action->trigger();
        menu->close();
        std::set locked(layer.begin(), layer.end());
        locked.insert(all.back());
        QVERIFY(user.heatmap("confidence")->locked() == locked);
        VERIFY_CONTAINS(user.toolTip(all.back()), "Locked");
        VERIFY_CONTAINS(user.says("savings"), QString("all %1 removable").arg(all.size() - locked.size()));

        user.setShare(90);
        QVERIFY(!user.runButton()->isEnabled());
        VERIFY_CONTAINS(user.says("finding"), "locked");
        user.setShare(100);
        user.prune();
        const auto& last = user.desk().curves.shown().at(0)->points.back().mask();
        for (const auto head : all)
            QCOMPARE(last.isOff(head), !locked.contains(head));

        QTest::keyClick(user.heatmap(), Qt::Key_L);
        QVERIFY(!user.heatmap()->locked().contains(all.front()));
        user.launch(Fixture("bert").request);
        QVERIFY(user.heatmap()->locked().empty());
    }

    void timesThePointsOnlyOnceThePruningIsOver() {
        PruningDriver user(Fixture("distilbert").request);
        QVERIFY(!user.sees("measureLatency"));
        // Savings and timings start at one length.
        VERIFY_CONTAINS(user.says("savings"), QString("%1 tokens").arg(user.desk().latencies.workload().length));
        QVERIFY(!user.figure(1).plot);
        user.desk().latencies.setWorkload({2, 12});
        user.setShare(20);
        user.pressRun();
        while (!user.desk().curves.current())
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        user.press("measureLatency");
        QCOMPARE(user.says("latencyStatus"), "Waiting until the shrinking has ended");
        QVERIFY(!user.desk().latencies.isMeasuring());
        QTRY_COMPARE_WITH_TIMEOUT(user.onPage<QPushButton>("measureLatency")->text(), "Measure again", patience);

        const auto timed = user.plot("latencyPlot")->content().curves.at(0);
        QVERIFY(timed.isFinal);
        QCOMPARE(timed.points.size(), user.curves().at(0).points.size());
        const auto& last = user.desk().curves.shown().at(0)->points.back();
        const auto speed = user.desk().latencies.speedOf(last.mask());
        QCOMPARE(std::pair(speed->batchSize, speed->length), std::pair(2, 12));
        QCOMPARE(timed.points.back().x, 1000 * speed->pruned.median);
        QCOMPARE(timed.points.back().y, user.curves().at(0).points.back().y);
        QVERIFY(last.footprint.parameters < user.info().parameters);
        VERIFY_CONTAINS(timed.points.back().toolTip, "parameters");
        QCOMPARE(timed.points.back().label, abbreviateFootprint(last.footprint));
        VERIFY_CONTAINS(savedLines(user.figure(1)).back(),
                        QString(",%1,%2,").arg(last.footprint.parameters).arg(last.footprint.fileBytes));

        user.onPage<QSpinBox>("latencyBatch")->setValue(3);
        QVERIFY(user.plot("latencyPlot")->content().curves.at(0).points.empty());
    }

    void placesATimingByItsPairedSpeedUpWhateverThePaceWasThen() {
        const Speed slowDay{.pruned = {0.488}, .original = {0.488}};
        const auto placed = onScaleOf(slowDay, {.pruned = {0.160, 0.150, 0.180}, .original = {0.176}, .speedUp = 1.1});
        VERIFY_CLOSE(placed.pruned.median, 0.488 / 1.1, 1e-12);
        VERIFY_CLOSE(placed.pruned.slowest / placed.pruned.median, 0.180 / 0.160, 1e-12);
        QCOMPARE(placed.speedUp, 1.1);
    }

    void fitsASmallScreenWithEverythingChosen() {
        const PruningSets sets("t5");
        PruningDriver user(sets);
        user.setShare(10);
        user.prune();
        user.press("applyPoint");
        user.press("confirm");
        user.settle();
        QVERIFY(user.window.minimumSizeHint().height() <= 730);

        user.chooseMethods({"refit", "michel", "iterative", "random"});
        pick(user, {"pruneKinds", "Each attention kind"});
        user.choose("pruneBudget", "As few heads");
        user.choose("metric", "Agreement");
        user.settle();
        QVERIFY(user.window.minimumSizeHint().width() <= 1366);
    }

    void survivesAnotherModelOrClosingInTheMiddleOfARun() {
        PruningDriver user(Fixture("t5").request);
        user.chooseMethods({"refit", "michel", "iterative", "random"});
        pick(user, {"Shrink", "Start"});
        user.desk().latencies.measure();
        user.launch(Fixture("gpt2").request);
        QCOMPARE(user.desk().curves.all().size(), 0U);

        QVERIFY(!user.desk().latencies.isWaiting());
        user.goTo("Shrink");
        QVERIFY(!user.sees("pruneKinds"));

        user.pressRun();
        QTRY_VERIFY_WITH_TIMEOUT(user.desk().curves.current(), patience);
    }

    void prunesAndAppliesUnderEveryTask() {
        for (const QString family : {"llama", "roberta-mlm", "bert-pruned", "marian"}) {
            TrialDriver user(Fixture(family).request, "shrinkPage");
            user.choose("pruneBudget", "Remove");
            user.pressRun();
            user.settle();
            const auto& points = user.onPage<CurvePlot>("qualityPlot")->content().curves.at(0).points;
            const double removed = points.back().x;
            QCOMPARE(removed, std::ceil(static_cast<double>(user.info().layout.heads().size()) / 2));
            QCOMPARE(user.desk().document.mask().count(), removed);
            VERIFY_CONTAINS(user.text("weights"), "refitted");
            QVERIFY2(user.desk().impact.evaluation()->isComplete(), qPrintable(family));
        }
    }

    void saysWhenAFileIsTooSmallToSplit() {
        auto request = Fixture("distilbert").request;
        request.data.limit = 1;
        PruningDriver user(request);
        user.prune();
        VERIFY_CONTAINS(user.message(), "distilbert.tsv leaves no example");
        QVERIFY(user.curves().empty());
        QCOMPARE(user.runButton()->text(), "Shrink");
    }

    void theBudgetStartsAtWhatTheDataCanResolveAndSaysWhenItCannot() {
        const Scratch scratch;
        auto request = Fixture("distilbert").request;
        request.data.path = manyRows(scratch, "rows.tsv", 300).toStdString();
        TrialDriver user(request, "shrinkPage");
        auto* drop = user.onPage<QDoubleSpinBox>("pruneDrop");
        const double suggested = drop->value();
        QVERIFY(user.says("budgetCheck").startsWith("There is enough data") && !user.sees("allowDrop"));
        drop->setValue(1);
        VERIFY_CONTAINS(user.says("budgetCheck"), "Too few examples");
        user.press("allowDrop");
        QCOMPARE(drop->value(), suggested);
        request.data.path = manyRows(scratch, "more.tsv", 900).toStdString();
        user.launch(request);
        QVERIFY(drop->value() < suggested);
    }

    void aBudgetThatFollowsNewDataIsStillCalledSuggested() {
        const Scratch scratch;
        auto request = Fixture("distilbert").request;
        request.data.path = manyRows(scratch, "rows.tsv", 300).toStdString();
        TrialDriver user(request, "shrinkPage");
        const auto* drop = user.onPage<QDoubleSpinBox>("pruneDrop");
        const double suggested = drop->value();
        user.desk().opener.addSet({{.path = manyRows(scratch, "more.tsv", 1500).toStdString()}, request.prefix});
        user.settle();
        QVERIFY(drop->value() != suggested);
        VERIFY_CONTAINS(user.says("budgetCheck"), "suggested");
    }

    void theResultIsNotAppliedOverAnEditMadeMeanwhile() {
        PruningDriver user(Fixture("distilbert").request);
        user.pressRun();
        QVERIFY(user.says("finding").startsWith("Step 1 of 5"));
        user.click(encoderHead(0, 1));
        user.settle();
        QCOMPARE(user.mask(), "enc.0.1");
        QCOMPARE(user.runButton()->text(), "Shrink");
        user.press("applyPoint");
        QCOMPARE(user.runButton()->text(), "Export…");
    }

    void needsData() {
        TrialDriver user({Fixture("distilbert").request.model}, "shrinkPage");
        QCOMPARE(user.runButton()->text(), "Add a test set…");
        VERIFY_CONTAINS(user.says("finding"), "needs texts");
        QVERIFY(!entryAt(user, {"Shrink", "Refit"})->isEnabled());
    }
};

REGISTER_SUITE(ShrinkPageTest);

} // namespace headscope::test

#include "shrinkpagetest.moc"
