#include "app/gui/export/exportdialog.h"
#include "app/gui/state/desk.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/pruningdriver.h"

namespace headscope::test {
namespace {

HeadId firstHeadOn(PruningDriver& user) {
    const auto heads = user.info().layout.heads();
    return *std::ranges::find_if(heads, [&user](HeadId head) { return !user.desk().document.mask().isOff(head); });
}

ExportRequest requestOfDialog(PruningDriver& user) {
    user.shortcut(Qt::Key_E);
    auto* dialog = user.find<ExportDialog>();
    auto request = dialog->request();
    dialog->reject();
    user.activate();
    return request;
}

} // namespace

/// Applied points, and what every view says of refitted weights.
class RefitWindowTest : public QObject {
    Q_OBJECT

private slots:
    void appliesAPointAtOnceAndUndoably() {
        const PruningSets sets;
        PruningDriver user(sets);
        QCOMPARE(user.text("weights"), "Weights: original");
        const double original = user.shownQuality();
        user.prune();
        // The point was measured with zeros, whatever stood in before.
        pick(user, {"ablationKind", "Mean"});
        user.settle();
        user.clickPoint(0, 3);
        QVERIFY(user.desk().document.mask() == user.point(0, 3).mask());
        QVERIFY(!user.desk().impact.isEvaluating());
        QCOMPARE(user.shownQuality(), user.curves().at(0).points.at(3).y);
        VERIFY_CLOSE(user.desk().impact.evaluation()->estimates.front().baseline, original, 1e-6);
        VERIFY_CONTAINS(user.text("weights"), "Weights: refitted on");
        QVERIFY(!user.sees("calibrationCaveat"));
        QVERIFY(user.curves().at(0).points.at(3).isApplied);

        QTest::keyClick(user.plot(), Qt::Key_Left);
        QVERIFY(user.desk().document.mask() == user.point(0, 3).mask());
        QTest::keyClick(user.plot(), Qt::Key_Space);
        QVERIFY(user.desk().document.mask() == user.point(0, 2).mask());
        user.shortcut(Qt::Key_Z);
        QVERIFY(user.desk().document.mask() == user.point(0, 3).mask());
        user.shortcut(Qt::Key_Z);
        QCOMPARE(user.mask(), "");
        QCOMPARE(user.text("weights"), "Weights: original");
    }

    void saysWhenAClickBringsTheOriginalWeightsBackAndRefitsOnRequest() {
        const PruningSets sets;
        PruningDriver user(sets);
        user.prune();
        user.applyPoint(0, 3);
        const double refitted = user.shownQuality();
        const auto head = firstHeadOn(user);
        user.click(head);
        user.click(head);
        user.settle();
        QCOMPARE(user.text("weights"), "Weights: original again");
        QVERIFY(std::abs(user.shownQuality() - refitted) > 1e-4);

        user.press("refit");
        VERIFY_CONTAINS(user.text("weights"), "Refitting");
        user.settle();
        VERIFY_CONTAINS(user.text("weights"), "Weights: refitted on");
        VERIFY_CLOSE(user.shownQuality(), refitted, 1e-4);
        QVERIFY(!user.sees("refit"));

        // A refit that a click overtakes is never applied.
        pick(user, {"Shrink", "Return to the original"});
        pick(user, {"Shrink", "Refit"});
        user.click(head);
        user.settle();
        QVERIFY(user.desk().document.mask().isOff(head));
        QVERIFY(!user.desk().document.mask().weights());
    }

    void aClickThatWouldDropRefittedWeightsAsksFirst() {
        const PruningSets sets;
        PruningDriver user(sets);
        user.prune();
        user.applyPoint(0, 3);
        auto& document = user.desk().document;
        const auto refitted = document.mask();
        const auto head = firstHeadOn(user);
        document.toggleHeads({head});
        user.answer("dropsWeights", "Cancel");
        QVERIFY(document.mask() == refitted);
        document.toggleHeads({head});
        user.answer("dropsWeights", "Switch and refit");
        user.settle();
        QVERIFY(document.mask().isOff(head) && document.mask().weights() &&
                document.mask().weights() != refitted.weights());
        QCOMPARE(user.text("stripWeights"), "Refitted weights");
    }

    void leavesOutTheCalibrationExamplesOrSaysThatItIncludesThem() {
        PruningDriver user(Fixture("distilbert").request);
        user.prune();
        user.applyPoint(0, 2);
        QCOMPARE(user.text("calibrationCaveat"), "Leaves out the 24 examples that made this model");
        QCOMPARE(user.text("stripCaveat"), user.text("calibrationCaveat"));
        QCOMPARE(user.desk().impact.evaluation()->total, 24);
        const auto history = user.find<FigureSaver>("saveHistory")->figure();
        VERIFY_CONTAINS(history.caveat, "made this model");
        VERIFY_CONTAINS(savedLines(history).back(), "refitted on");
        const auto isSaid = [&user] {
            return std::ranges::any_of(user.currentPage()->findChildren<QLabel*>(), [](const QLabel* label) {
                return label->isVisible() &&
                       label->text().contains(QRegularExpression("Includes examples|Leaves out the"));
            });
        };
        for (const auto* tab : {"Examples", "Slices"}) {
            user.goTo(tab);
            user.settle();
            QVERIFY2(isSaid(), tab);
        }
        user.click(firstHeadOn(user));
        user.settle();
        QCOMPARE(user.text("calibrationCaveat"), "Leaves out the 24 examples that made this model");
        user.goTo("Examples");
        user.settle();
        VERIFY_CONTAINS(user.text("sentenceStatus"), "Includes examples that chose the heads");
        QVERIFY(isSaid());
        user.shortcut(Qt::Key_R);
        user.settle();
        QVERIFY(!user.sees("calibrationCaveat") && !isSaid());
    }

    void neverCallsTheCalibrationSetHeldOut() {
        const PruningSets sets;
        PruningDriver user(sets);
        user.prune();
        QCOMPARE(user.find<QPushButton>("confirm")->text(), "Confirm on the second set");
        user.applyPoint(0, 2);
        QCOMPARE(user.find<QPushButton>("confirm")->text(), "Measure on the second set");
        user.press("confirm");
        user.settle();
        QCOMPARE(user.text("heldOutSet"), "On train.tsv, not held out: the weights were fitted on it");
        user.click(firstHeadOn(user));
        user.press("confirm");
        user.settle();
        VERIFY_CONTAINS(user.text("heldOutSet"), "it had a part in choosing the heads");

        user.shortcut(Qt::Key_Z);
        pick(user, {"File", "Swap"});
        user.settle();
        QVERIFY(user.desk().document.mask().weights());
        QVERIFY(user.sees("calibrationCaveat"));
    }

    void comparesHeadsUnderTheOriginalWeightsAndSaysSo() {
        const PruningSets sets;
        PruningDriver user(sets);
        user.prune();
        user.applyPoint(0, 3);
        user.shortcut(Qt::Key_C);
        VERIFY_CONTAINS(user.message(), "not the changed weights");
        user.press("rescore");
        user.settle();
        QVERIFY(user.desk().scores.map(ScoreKind::Importance)->mask == user.desk().document.mask());
        VERIFY_CONTAINS(user.text("scoredMask"), "refitted");

        user.raise("random_masks");
        user.onPage<QSpinBox>("--random")->setValue(2);
        user.runToTheEnd();
        QCOMPARE(user.caveat(), "With the original weights, not the changed ones.");
        BlockingSession cold;
        const auto workspace = cold.open(sets.reported);
        const EvaluationRequest request{maskOf(workspace, user.mask()), {Metric::Loss}};
        const auto table = user.figure().numbers();
        const auto column = std::ranges::find(table.front(), "value", &CsvCell::text) - table.front().begin();
        VERIFY_CLOSE(toQString(table.at(1).at(column).text()).toDouble(),
                     cold.collect<Evaluation>(createEvaluationJob, workspace, request).back().estimates.front().value,
                     1e-5);

        user.raise("sweep");
        user.choose("trialBase", "From this mask");
        VERIFY_CONTAINS(user.caveat(), "With the original weights");
    }

    void letsWeightsGoBeyondTheBudgetAndFitsThemAgain() {
        const PruningSets sets;
        PruningDriver user(sets);
        user.desk().budget.setLimit(1);
        user.prune();
        const int last = static_cast<int>(user.curves().at(0).points.size()) - 1;
        for (int index = 1; index <= last; ++index)
            QCOMPARE(user.point(0, index).mask().weights().has_value(), index == last);

        user.applyPoint(0, 2);
        QVERIFY(user.desk().document.mask().offHeads() == user.point(0, 2).mask().offHeads());
        VERIFY_CLOSE(user.shownQuality(), user.curves().at(0).points.at(2).y, 1e-4);
        QCOMPARE(user.onPage<QPushButton>("applyPoint")->text(), "In use");
        const std::weak_ptr weights = user.desk().document.mask().weights().value().overrides;

        // The engine's caches hold on to the last few weights that were measured.
        for (const int index : {1, 3, 4, 1, last})
            user.applyPoint(0, index);
        VERIFY_CONTAINS(user.message(), "To save memory");
        QTRY_VERIFY(weights.expired());
        user.shortcut(Qt::Key_Z);
        QCOMPARE(user.text("weights"), "Weights: original again");
        QVERIFY(user.sees("refit"));
    }

    void dropsRefittedWeightsWhenTheModelIsLoadedAnew() {
        const PruningSets sets;
        PruningDriver user(sets);
        user.prune();
        user.applyPoint(0, 2);
        const auto heads = user.mask();
        auto inHalfPrecision = sets.reported;
        inHalfPrecision.precision = Precision::Bf16;
        user.launch(inHalfPrecision);
        QCOMPARE(user.mask(), heads);
        VERIFY_CONTAINS(user.message(), "original weights again");
        QCOMPARE(user.text("weights"), "Weights: original again");
        QVERIFY(user.desk().impact.evaluation()->isComplete());
    }

    void tellsAnExportWhetherTheOpenDataChoseTheMask() {
        const PruningSets sets;
        PruningDriver user(sets);
        user.prune();
        user.press("applyPoint");
        QVERIFY(requestOfDialog(user).mask.weights());
        QVERIFY(!requestOfDialog(user).dataChoseMask);
        for (const auto* part : {"The budget was to remove 50%", "16 examples of train.tsv"})
            VERIFY_CONTAINS(toQString(requestOfDialog(user).origin), part);
        user.click(firstHeadOn(user));
        QVERIFY(requestOfDialog(user).dataChoseMask);
        VERIFY_CONTAINS(toQString(requestOfDialog(user).origin), "edited by hand");
        user.applyPoint(0, 2);
        QVERIFY(requestOfDialog(user).dataChoseMask);
        VERIFY_CONTAINS(toQString(requestOfDialog(user).origin), "picked from its curve on dev.tsv");

        user.desk().document.toggleLocks({firstHeadOn(user)});
        user.prune();
        user.press("applyPoint");
        VERIFY_CONTAINS(toQString(requestOfDialog(user).origin), "locked by hand: 1");
        QVERIFY(requestOfDialog(user).dataChoseMask);
    }
};

REGISTER_SUITE(RefitWindowTest);

} // namespace headscope::test

#include "refitwindowtest.moc"
