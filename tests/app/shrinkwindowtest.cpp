#include "app/gui/export/exportdialog.h"
#include "app/gui/pages/shrink/pruningcontrols.h"
#include "engine/analyses/sweep/sweep.h"
#include "tests/support/menudriver.h"
#include "tests/support/studydriver.h"

namespace headscope::test {
namespace {

/// The least that the window offers, which any machine reaches.
void askForSpeed(PruningDriver& user) {
    user.choose("pruneBudget", "Make it faster");
    user.onPage<QDoubleSpinBox>("pruneSpeedUp")->setValue(1.05);
    user.press("pruneHasDrop");
    user.press("headsMayGo");
}

} // namespace

class ShrinkWindowTest : public QObject {
    Q_OBJECT

private slots:
    void aSearchForSpeedLeadsToAShrunkenModelThatCanBeClickedSavedAndExported() {
        const PruningSets sets("t5");
        PruningDriver user(sets.reported);
        const LayerId first{};
        QVERIFY(user.heatmap()->widthRect(first).isEmpty());
        askForSpeed(user);
        user.onPage<QDoubleSpinBox>("pruneMinutes")->setValue(0.01);
        user.prune();
        QCOMPARE(user.plot()->content().xTitle, "measured speed-up");
        const int last = static_cast<int>(user.curves().at(0).points.size()) - 1;
        QVERIFY(user.point(0, last).measured.distillation);
        QCOMPARE(user.curves().at(0).points.back().x, user.point(0, last).measured.speed->speedUp);
        VERIFY_CONTAINS(user.says("pruningVerdict"), "times the speed");
        QVERIFY(user.desk().latencies.untimed().empty());

        user.press("applyPoint");
        user.settle();
        const auto& document = user.desk().document;
        const auto shrunken = document.mask();
        QVERIFY(shrunken.isShrunken() && !user.heatmap()->widthRect(first).isEmpty());
        user.click({first, 0});
        user.settle();
        QVERIFY(document.mask().isShrunken() && document.mask().count() == shrunken.count() + 1);
        user.click({first, 0});
        user.settle();
        const double figure = user.shownQuality();

        saveStudyAs(user, sets.scratch.path("a.headscope"));
        Driver later;
        openStudy(later, sets.scratch.path("a.headscope"));
        later.goTo("Shrink");
        QCOMPARE(later.find<QDoubleSpinBox>("pruneSpeedUp")->value(), 1.05);
        QCOMPARE(later.find<QPushButton>("run")->text(), "Export…");
        QVERIFY(later.desk().document.mask().cut() == shrunken.cut() && !later.heatmap()->widthRect(first).isEmpty());
        VERIFY_CLOSE(later.desk().impact.evaluation()->estimates.front().value, figure, 1e-6);
        QVERIFY(ExportDialog(later.desk().document.workspace(), {later.desk().document.mask()}, QDir::homePath())
                    .request()
                    .format != ExportFormat::Compatible);
    }

    void aStoppedRunsPointCanBeExportedAndItsReportOpensWithWhatIsMissing() {
        const PruningSets sets;
        PruningDriver user(sets);
        askForSpeed(user);
        user.onPage<QDoubleSpinBox>("pruneSpeedUp")->setValue(2);
        // Counted, so that the search takes the same steps on any machine.
        auto plans = user.find<PruningControls>()->plans();
        plans.front().request.countsOperations = true;
        auto* curves = &user.desk().curves;
        const auto stopping = connect(curves, &CurveBrowser::changed, this, [&] {
            if (curves->running() && curves->running()->points.size() == 2)
                user.pressRun();
        });
        curves->start(plans);
        user.settle();
        disconnect(stopping);
        QCOMPARE(user.plot()->content().goal, 2);
        VERIFY_CONTAINS(user.says("finding"), "do not count as held out");
        user.press("applyPoint");
        user.settle();
        QTRY_COMPARE(user.runButton()->text(), "Export…");

        pick(user, {"share", "Save a report"});
        user.enter("reportFolder", sets.scratch.path());
        user.enter("reportName", "report");
        user.accept();
        QTRY_VERIFY_WITH_TIMEOUT(user.message().endsWith("report.html."), patience);
        const auto page = toQString(readFile(sets.scratch.path("report.html")));
        VERIFY_CONTAINS(page.section("<h2>", 0, 0), "<p>The run was stopped short of the speed-up of 2");
        QVERIFY(page.contains("not held out") && !page.contains("held-out examples of"));
    }

    void aPointWhoseWeightsWereLetGoIsRefittedToTheSameModel() {
        const PruningSets sets("bert");
        const auto study = sets.scratch.path("a.headscope");
        run(QString("prune --model bert --data bert.tsv --metrics loss --speedup 2 --speed-by operations --study ") +
            study.c_str());
        Driver user;
        openStudy(user, study);
        auto& curves = user.desk().curves;
        const auto point = curves.shown().at(0)->points.at(1);
        QVERIFY(!point.mask().weights() && point.measured.cut.goesBeyondHeads());
        curves.apply({curves.shown().at(0)->id, 1});
        user.settle();
        QVERIFY(user.desk().document.mask().cut() == point.measured.cut &&
                curves.isApplied(*curves.shown().at(0), point));
        VERIFY_CLOSE(user.desk().impact.evaluation()->estimates.front().value, point.estimate(Metric::Loss)->value,
                     1e-4);
    }

    void everyViewOpensOnAShrunkenMaskAndASweepKeepsItsWeights() {
        const PruningSets sets("bert");
        const auto study = sets.scratch.path("a.headscope");
        run(QString("prune --model bert --data bert.tsv --metrics loss --speedup 1.3 --parts layers --speed-by "
                    "operations --study ") +
            study.c_str());
        TrialDriver user(sets.reported, "sweep");
        openStudy(user, study);
        QVERIFY(!user.desk().document.mask().cut().removedLayers.empty());
        user.raise("sweep");
        user.choose("trialBase", "From this mask");
        user.runToTheEnd();
        const auto* sweep = user.desk().document.study().latest<SweepAnalysis>();
        QVERIFY(!sweep->trials.empty());
        for (const auto& [head, trial] : sweep->trials)
            QVERIFY(trial->mask.isShrunken());
        int figures = 0;
        forEachFigure(user, [&figures](const Figure&) { ++figures; });
        QVERIFY(figures > 5 && !user.message().contains("rror"));
    }
};

REGISTER_SUITE(ShrinkWindowTest);

} // namespace headscope::test

#include "shrinkwindowtest.moc"
