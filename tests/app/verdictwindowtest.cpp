#include "app/gui/shell/filemenu.h"
#include "app/gui/state/desk.h"
#include "engine/api/exportchecks.h"
#include "tests/support/exportbench.h"
#include "tests/support/manyrows.h"
#include "tests/support/studybench.h"
#include "tests/support/studydriver.h"
#include "tests/support/suite.h"

#include <QSignalSpy>

namespace headscope::test {
namespace {

OpenRequest classifierOn(const QString& data) {
    auto request = Fixture("distilbert").request;
    request.data.path = data.toStdString();
    return request;
}

void setLargestDrop(PruningDriver& user, double drop) {
    user.choose("metric", "Accuracy");
    user.choose("pruneBudget", "Lose at most");
    user.inTab<QDoubleSpinBox>("pruneDrop")->setValue(drop);
}

QString writtenReport(Driver& user, const fs::path& path) {
    auto* menu = user.window.findChild<FileMenu*>();
    QSignalSpy written(menu, &FileMenu::reportWritten);
    menu->exportReport(path.c_str());
    return QTest::qWaitFor([&written] { return !written.empty(); }, 60'000) ? readFile(path).c_str() : "";
}

} // namespace

class VerdictWindowTest : public QObject {
    Q_OBJECT

private slots:
    void theCurveTheCardTheReportAndTheExportShowOneHeldOutFigure() {
        const Scratch scratch;
        PruningDriver user(classifierOn(manyRows(scratch, "rows.tsv", 600)));
        setLargestDrop(user, 25);
        VERIFY_CONTAINS(user.text("pruningVerdict"), "The 200 examples that decide where to stop");
        user.prune();
        const auto verdict = user.text("pruningVerdict");
        VERIFY_CONTAINS(verdict, "on 300 held-out examples");
        user.press("applyPoint");
        user.settle();
        const auto point = user.desk().curves.shown().front()->points.back();
        const double figure = point.estimate(Metric::Accuracy)->value;
        QCOMPARE(user.cardValue(), figure);
        QCOMPARE(user.text("verdict"), "Budget of 25 on rows.tsv: " + verdict.section(':', 0, 0).toLower());
        QCOMPARE(user.window.height(), 730);
        user.choose("metric", "Macro");
        user.settle();
        QCOMPARE(user.desk().impact.evaluation()->total, 300);
        user.choose("metric", "Accuracy");
        user.press("measureLatency");
        user.settle();

        const auto& document = user.desk().document;
        auto [set, request] = exportOf(document.study(), document.currentEdit());
        request.folder = scratch.path("out");
        request.measures = true;
        user.window.findChild<FileMenu*>()->exportCheckpoint(set, request);
        user.settle();
        QVERIFY(user.message().startsWith(verdict));
        const auto card = cardOf({request.folder}).remove('\\');
        for (const auto& part : {verdict, "| Accuracy | " + QString::number(figure, 'f', 2),
                                 QString("They were held out"), QString("times the source's speed")})
            VERIFY_CONTAINS(card, part);

        const auto report = writtenReport(user, scratch.path("report.html"));
        VERIFY_CONTAINS(report.section("</h1>\n", 1).section('\n', 0, 0), verdict.toHtmlEscaped());
        VERIFY_CONTAINS(report, "that the mask damages most");
        VERIFY_CONTAINS(report, "--data rows.tsv");
        QVERIFY(!report.contains(scratch.path().parent_path().c_str()) && !report.contains(fixtureFolder().c_str()));

        user.click(*point.mask().offHeads().begin());
        user.settle();
        QVERIFY(!user.sees("verdict") &&
                exportOf(document.study(), document.currentEdit()).second.headline.sentence.empty());
    }

    void aStudyKeepsOnlyTheLastPointsWeightsAndFitsTheOthersAgain() {
        const Scratch scratch;
        PruningDriver user(classifierOn(manyRows(scratch, "rows.tsv", 300)));
        setLargestDrop(user, 60);
        user.prune();
        QVERIFY(user.curves().front().points.size() > 2);
        const double loss = user.point(0, 1).estimate(Metric::Loss)->value;
        saveStudyAs(user, scratch.path("a.headscope"));
        QCOMPARE(jsonOfStudy(scratch.path("a.headscope"))["weights"].size(), 1U);
        openStudy(user, scratch.path("a.headscope"));
        user.raise("pruningTab");
        user.applyPoint(0, 1);
        user.choose("metric", "Loss");
        user.settle();
        VERIFY_CLOSE(user.cardValue(), loss, 1e-5);
        QVERIFY(user.sees("verdict"));
    }

    void swappedLabelsStopPruningAndReachTheReportAndTheErrorGoesWithTheNextEdit() {
        const Scratch scratch;
        PruningDriver user(classifierOn(casePath("swapped-tiny.tsv")));
        VERIFY_CONTAINS(writtenReport(user, scratch.path("report.html")).section("<h2>", 0, 0),
                        "--labels 1,0 fits best");
        user.prune();
        VERIFY_CONTAINS(user.message(), "Nothing is pruned");
        QCOMPARE(user.desk().curves.all().size(), 0U);
        user.click(encoderHead(0, 1));
        QCOMPARE(user.message(), "");
    }

    void anotherTestSetKeepsRefittedWeightsAndRoles() {
        const Scratch scratch;
        PruningDriver user(Fixture("distilbert").request);
        user.prune();
        user.press("applyPoint");
        user.showTab("Roles");
        user.press("findRoles");
        user.settle();
        const auto mask = user.desk().document.mask();
        QVERIFY(mask.weights());
        user.open(classifierOn(manyRows(scratch, "rows.tsv", 40)));
        QCOMPARE(user.info().examples.size(), 40U);
        QVERIFY(user.desk().document.mask() == mask && user.desk().impact.evaluation()->isComplete());
        QVERIFY(!user.sees("calibrationCaveat"));
        VERIFY_CONTAINS(user.text("roleStatus"), "found with the test set distilbert.tsv");
    }

    void aSweepOfSomeHeadsReopensAsFinished() {
        const Scratch scratch;
        const auto study = scratch.path("a.headscope");
        run(QString("heads --score ablation --model distilbert --data distilbert.tsv --heads enc.0.* --study ") +
            study.c_str());
        TrialDriver user(Fixture("distilbert").request, "ablationTab");
        for (int time = 0; time < 2; ++time) {
            openStudy(user, study);
            user.raise("ablationTab");
            QCOMPARE(user.inTab<QLineEdit>("trialHeads")->text(), "enc.0.*");
            for (const auto* label : user.window.findChildren<QLabel*>())
                QVERIFY2(!label->isVisible() || !label->text().contains("Partial"), qPrintable(label->text()));
            user.shortcut(Qt::Key_S);
            user.settle();
        }
    }
};

REGISTER_SUITE(VerdictWindowTest);

} // namespace headscope::test

#include "verdictwindowtest.moc"
