#include "engine/data/dataset.h"
#include "tests/support/trialdriver.h"
#include "widgets/inputguard.h"
#include "widgets/plots/histogramplot.h"
#include "widgets/plots/pointplot.h"

#include <QTableWidget>

namespace headscope::test {
namespace {

const QStringList lossColumns{"delta_loss", "p_loss", "corrected_p_loss"};

struct AblationUser : TrialDriver {
    explicit AblationUser(const OpenRequest& request = Fixture("distilbert").request) : TrialDriver(request, "sweep") {}

    HeatmapView* sweep() { return plotOnPage<HeatmapView>(); }
    int measured() { return static_cast<int>(sweep()->scores().values().size()); }
    void clickSweep(HeadId head) {
        QTest::qWait(20);
        QTest::mouseClick(sweep(), Qt::LeftButton, {}, sweep()->cellRect(head).center());
    }
};

} // namespace

class SweepPageTest : public QObject {
    Q_OBJECT

private slots:
    void noSaveReplacesAnOpenTestSet() {
        AblationUser user;
        user.openSecondSet();
        for (const auto& set : {user.desk().document.workspace(), user.desk().document.secondSet()}) {
            const auto path = toQString(infoOf(set).request.data.path.string());
            VERIFY_CONTAINS(refusalOf([&] { requireNoInput(user.sweep(), path); }), "one of the inputs");
        }
        const auto earlier = toQString(user.scratch.write("earlier.csv", "figures").string());
        QCOMPARE(refusalOf([&] { requireNoInput(user.sweep(), earlier); }), "(no error)");
    }

    void sweepShowsATimeFirstAndThenTheCommandsFigures() {
        AblationUser user(Fixture("bert").request);
        user.choose("trialMetric", "Loss");
        QTRY_VERIFY_WITH_TIMEOUT(user.says("runTime").startsWith("about "), patience);
        QCOMPARE(user.measured(), 0);
        user.runToTheEnd();

        const auto json = user.command("heads", {"--score", "ablation", "--metric", "loss"});
        QCOMPARE(differenceOf(user.savedNumbers(), user.commandNumbers(), lossColumns), "");
        const int raw = qRound(json["significant"]["raw"].number());
        const int corrected = qRound(json["significant"]["corrected"].number());
        QVERIFY(raw > 0);
        const auto costliest = *std::ranges::max_element(user.sweep()->scores().values(), {},
                                                         [](const auto& entry) { return entry.second; });
        VERIFY_CONTAINS(user.summary(), "The absence of " + toQString(costliest.first.name()) + " costs most");
        VERIFY_CONTAINS(user.summary(), QString("p < 0.01: %1 of 12 heads").arg(raw));
        VERIFY_CONTAINS(user.summary(), QString("Hochberg: %1 ").arg(corrected));
        QCOMPARE(std::ssize(user.sweep()->significance()), raw);
        HistogramPlot::Bin sum;
        for (const auto& bin : user.onPage<HistogramPlot>()->bins())
            sum = {0, sum.heads + bin.heads, sum.significant + bin.significant};
        QCOMPARE(sum.heads, 12);
        QCOMPARE(sum.significant, corrected);
        QCOMPARE(user.figure().caveat, "");
    }

    void histogramCentresABinOnZeroAndSkipsWhatIsNotFinite() {
        HeadScores changes;
        for (int index = 0; const double change : {-11.0, -0.4, 0.0, 0.4, 0.6, HUGE_VAL})
            changes.set(encoderHead(0, index++), change);
        HistogramPlot histogram;
        histogram.setChanges(changes, {encoderHead(0, 0)}, "change");
        const auto csv = QString::fromStdString(toCsv(histogram.numbers())).remove('\r');
        for (const auto* row : {"\n-11.5,-10.5,1,1\n", "\n-0.5,0.5,3,0\n0.5,1.5,1,0\n"})
            VERIFY_CONTAINS(csv, row);
        QCOMPARE(histogram.bins().size(), 13U);
    }

    void aSweepAnswersLaterClicksAtOnce() {
        AblationUser user;
        user.choose("trialMetric", "Accuracy");
        user.runToTheEnd();
        user.clickSweep(encoderHead(1, 2));
        QCOMPARE(user.mask(), "enc.1.2");
        QVERIFY(!user.desk().impact.isEvaluating());
        const auto& evaluation = user.desk().impact.evaluation();
        QVERIFY(evaluation && evaluation->isComplete());
        QCOMPARE(evaluation->estimates.size(), user.info().usualMetrics().size());
        QCOMPARE(evaluation->estimates.front().change(), *user.sweep()->scores().at(encoderHead(1, 2)));
    }

    void clippingEndsTheScaleBelowTheLargestChange() {
        AblationUser user;
        user.choose("trialMetric", "Loss");
        user.runToTheEnd();
        const auto darkestCells = [&user] {
            QTest::qWait(30);
            const auto image = user.sweep()->grab().toImage();
            return std::ranges::count_if(user.info().layout.heads(), [&](HeadId head) {
                return image.pixelColor(user.sweep()->cellRect(head).topLeft() + QPoint(8, 8)) == QColor(0xB2182B);
            });
        };
        QCOMPARE(darkestCells(), 1);
        user.find<QAbstractButton>("clipColours")->click();
        QCOMPARE(darkestCells(), 3);
    }

    void aSampleIsLabelledAndAnswersNoClick() {
        AblationUser user;
        user.choose("trialSample", "Sample of 32");
        user.runToTheEnd();
        VERIFY_CONTAINS(user.figure().caption, "sample of 32 in 48 examples");
        QCOMPARE(user.savedNumbers().at("enc.0.0").at("sample"), "32");
        user.clickSweep(encoderHead(1, 2));
        QVERIFY(user.desk().impact.isEvaluating());
        user.choose("trialSample", "All");
        QCOMPARE(user.measured(), 0);
    }

    void aCancelledSweepIsPartialAndResumesWithTheRest() {
        const Scratch scratch;
        auto request = Fixture("distilbert").request;
        auto table = readFile(request.data.path);
        // So long that the sweep cannot end while the window handles one round of events.
        for (int doubling = 0; doubling < 8; ++doubling)
            table += table.substr(table.find('\n') + 1);
        request.data.path = scratch.write("long.tsv", table);
        AblationUser user(request);
        user.pressRun();
        while (user.measured() == 0)
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        user.desk().activities.cancelShown();
        const int done = user.measured();
        QVERIFY(done < 12);
        QCOMPARE(user.caveat(), QString("Partial: %1 of 12 heads.").arg(done));
        QCOMPARE(user.savedNumbers().at("enc.0.0").at("caveat"), user.caveat());
        QCOMPARE(user.runButton()->text(), "Resume");

        std::int64_t work = 0;
        const auto watching = connect(&user.desk().activities, &Activities::changed, [&] {
            if (const auto activity = user.desk().activities.shown();
                activity && activity->activity == "Ablation sweep")
                work = std::max(work, activity->total);
        });
        user.runToTheEnd();
        disconnect(watching);
        QCOMPARE(work, (12 - done) * std::ssize(user.info().examples));
        QCOMPARE(user.measured(), 12);
        QCOMPARE(user.caveat(), "");
    }

    void aSelectionOrTypedHeadsLimitTheSweep() {
        AblationUser user;
        user.click(encoderHead(0, 1), "importance", Qt::ShiftModifier);
        user.click(encoderHead(2, 0), "importance", Qt::ControlModifier);
        QCOMPARE(user.mask(), "");
        user.press("useSelection");
        QCOMPARE(user.find<QLineEdit>("trialHeads")->text(), "enc.0.1,enc.2.0");
        user.runToTheEnd();
        QCOMPARE(user.measured(), 2);
        QCOMPARE(user.caveat(), "");

        user.enter("trialHeads", "enc.9.<b>");
        VERIFY_CONTAINS(user.caveat(), "enc.9.<b>");
        QVERIFY(!user.runButton()->isEnabled());
        user.enter("trialHeads", "enc.0.*");
        QCOMPARE(user.caveat(), "Partial: 1 of 4 heads.");
    }

    void aSweepFromTheMaskStaysAndSaysSoWhenTheMaskChanges() {
        AblationUser user;
        user.click(encoderHead(0, 0));
        user.choose("trialMetric", "Loss");
        user.choose("trialBase", "From this mask");
        user.runToTheEnd();
        user.command("heads", {"--score", "ablation", "--metric", "loss", "--off", "enc.0.0"});
        QCOMPARE(differenceOf(user.savedNumbers(), user.commandNumbers(), lossColumns), "");

        user.clickSweep(encoderHead(2, 2));
        QVERIFY(user.desk().impact.isEvaluating());
        QCOMPARE(user.measured(), 11);
        VERIFY_CONTAINS(user.figure().caveat, "earlier mask");
        user.desk().document.undoStack()->undo();
        QCOMPARE(user.caveat(), "");
    }

    void eachKindOfAblationHasItsOwnResults() {
        AblationUser user;
        user.choose("trialMetric", "Loss");
        user.runToTheEnd();
        user.desk().ablation.choose({{AblationKind::Mean}});
        user.settle();
        QCOMPARE(user.measured(), 0);
        user.runToTheEnd();
        user.command("heads", {"--score", "ablation", "--metric", "loss", "--ablation", "mean"});
        QCOMPARE(differenceOf(user.savedNumbers(), user.commandNumbers(), lossColumns), "");
        user.desk().document.undoStack()->undo();
        QCOMPARE(user.measured(), 12);
        VERIFY_CONTAINS(user.summary(), "ablation: zero");
    }

    void aSliceHasTheCommandsFigures() {
        AblationUser user;
        user.choose("trialMetric", "Loss");
        user.runToTheEnd();
        user.choose("trialSliceKey", "By length");
        user.choose("trialSlice", user.choices("trialSlice").back());
        QTRY_VERIFY_WITH_TIMEOUT(!user.runButton()->isEnabled(), patience);
        user.command("heads", {"--score", "ablation", "--metric", "loss", "--slice-by", "length"});
        QCOMPARE(differenceOf(user.savedNumbers(), user.commandNumbers(), lossColumns), "");
        VERIFY_CONTAINS(user.summary(), "No p-values");
    }

    void aTranslatorsResultsAreKeptPerBeam() {
        auto request = Fixture("marian").request;
        request.data.limit = 4;
        AblationUser user(request);
        QCOMPARE(user.find<QComboBox>("trialMetric")->currentText(), "Loss");
        user.choose("trialMetric", "BLEU");
        user.enter("trialHeads", "cross.0.1");
        user.runToTheEnd();
        user.desk().document.setBeam(2);
        QCOMPARE(user.measured(), 0);
        user.desk().document.setBeam(1);
        QCOMPARE(user.measured(), 1);
        user.clickSweep({{AttentionKind::Cross, 0}, 1});
        QVERIFY(!user.desk().impact.isEvaluating());
    }

    void openingAnotherModelMidSweepLeavesNothingBehind() {
        AblationUser user;
        user.pressRun();
        user.launch(Fixture("gpt2").request);
        QCOMPARE(user.measured(), 0);
        QCOMPARE(user.runButton()->text(), "Run");
        user.runToTheEnd();
        QCOMPARE(user.measured(), std::ssize(user.info().layout.heads()));
        QCOMPARE(user.message(), "");
    }

    void survivorsAreChosenOnOneSetTestedOnTheOtherAndApplied() {
        AblationUser user;
        const auto other = user.openSecondSet();
        user.raise("allButOne");
        user.choose("trialMetric", "Loss");
        user.choose("heldOutMetric", "Test Loss");
        user.runToTheEnd();
        user.command("all-but-one", {"--metric", "loss", "--eval-data", other});
        QCOMPARE(differenceOf(user.savedNumbers(), user.commandNumbers(),
                              {"is_best", "value", "delta", "interval_low", "interval_high", "p_value"}),
                 "");
        auto* table = user.onPage<QTableWidget>("survivors");
        QCOMPARE(table->rowCount(), 3);
        const auto survivor = table->item(1, 0)->text();
        QCOMPARE(user.savedNumbers().at(survivor).at("data"), "second");
        QCOMPARE(user.onPage<PointPlot>()->content().points.size(), 6U);

        table->selectRow(1);
        user.press("applySurvivor");
        const auto kept = encoderHead(1, survivor.right(1).toInt());
        QVERIFY(user.desk().document.mask() == maskKeepingOnly(kept, user.info().layout));
        QVERIFY(!user.desk().impact.isEvaluating());
    }
};

REGISTER_SUITE(SweepPageTest);

} // namespace headscope::test

#include "sweeppagetest.moc"
