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
    user.choose("pruneBudget", "As few heads");
    user.onPage<QDoubleSpinBox>("pruneDrop")->setValue(drop);
}

QString writtenReport(Driver& user, const fs::path& path) {
    user.desk().reports.write(path.c_str());
    return QTest::qWaitFor([&user] { return user.message().startsWith("The report is in"); }, patience)
               ? readFile(path).c_str()
               : "";
}

} // namespace

class VerdictWindowTest : public QObject {
    Q_OBJECT

private slots:
    void theCurveTheCardTheReportAndTheExportShowOneHeldOutFigure() {
        const Scratch scratch;
        PruningDriver user(classifierOn(manyRows(scratch, "rows.tsv", 600)));
        setLargestDrop(user, 25);
        VERIFY_CONTAINS(user.find<QLabel>("budgetCheck")->toolTip(), "The 200 examples that decide where to stop");
        user.prune();
        const auto verdict = user.text("pruningVerdict");
        VERIFY_CONTAINS(verdict, "on 300 held-out examples");
        user.press("applyPoint");
        user.settle();
        const auto point = user.desk().curves.shown().front()->points.back();
        const double figure = point.estimate(Metric::Accuracy)->value;
        QCOMPARE(user.shownQuality(), figure);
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
        user.desk().exports.start(set, request);
        user.settle();
        QVERIFY(user.message().endsWith(verdict));
        const auto card = cardOf({request.folder}).remove('\\');
        for (const auto& part : {verdict, "| Accuracy | " + QString::number(figure, 'f', 2),
                                 QString("They were held out"), QString("times the source's speed")})
            VERIFY_CONTAINS(card, part);

        const auto report = writtenReport(user, scratch.path("report.html"));
        VERIFY_CONTAINS(report.section("</h1>\n", 1).section('\n', 0, 0), verdict.toHtmlEscaped());
        const auto firstScreen = report.section("<h2>", 0, 0);
        for (const auto& part :
             {QString("Accuracy, held out"), formatNumber(figure, 2), user.text("speed"), user.text("size")})
            VERIFY_CONTAINS(firstScreen, part);
        QVERIFY(!firstScreen.contains("enc.0."));
        VERIFY_CONTAINS(report, "that the mask damages most");
        VERIFY_CONTAINS(report, "--data rows.tsv");
        QVERIFY(!report.contains(scratch.path().parent_path().c_str()) && !report.contains(fixtureFolder().c_str()));

        const auto heads = user.info().layout.heads();
        user.click(*std::ranges::find_if_not(heads, [&](HeadId head) { return point.mask().isOff(head); }));
        user.settle();
        QVERIFY(!user.sees("verdict") &&
                exportOf(document.study(), document.currentEdit()).second.headline.sentence.empty());
        VERIFY_CONTAINS(toQString(reportOf(document.study())).section("<h2>", 0, 0).section("</h1>", 1),
                        "Accuracy, not held out");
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
        user.raise("shrinkPage");
        user.applyPoint(0, 1);
        user.choose("metric", "Loss");
        user.settle();
        VERIFY_CLOSE(user.shownQuality(), loss, 1e-5);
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
        user.goTo("Roles");
        user.press("run");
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
        TrialDriver user(Fixture("distilbert").request, "sweep");
        for (int time = 0; time < 2; ++time) {
            openStudy(user, study);
            user.raise("sweep");
            QCOMPARE(user.onPage<QLineEdit>("trialHeads")->text(), "enc.0.*");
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
