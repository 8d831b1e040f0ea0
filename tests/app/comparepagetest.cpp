#include "app/gui/pages/compare/damageranking.h"
#include "app/gui/state/desk.h"
#include "tests/support/trialdriver.h"
#include "widgets/plots/pointplot.h"

#include <QTableWidget>

namespace headscope::test {
namespace {

struct CompareUser : TrialDriver {
    explicit CompareUser(const QString& family = "distilbert") : TrialDriver(Fixture(family).request, "comparePage") {}

    PointPlot* scatter() { return plotOnPage<PointPlot>(); }
    QString ranking(int row, int column) { return onPage<QTableWidget>("ranking")->item(row, column)->text(); }
};

QString correlationsOf(const Config& json) {
    return QString("Pearson r %1, Spearman r %2")
        .arg(formatCorrelation(json["pearson"].number()), formatCorrelation(json["spearman"].number()));
}

} // namespace

class ComparePageTest : public QObject {
    Q_OBJECT

private slots:
    void importanceAgainstDamageHasTheCommandsFigures() {
        CompareUser user("marian");
        QVERIFY(user.scatter()->content().points.empty());
        QTRY_VERIFY_WITH_TIMEOUT(user.says("runTime").startsWith("about "), patience);
        user.runToTheEnd();
        const auto json = user.command("compare", {"--x", "importance", "--y", "ablation:kl"});
        QCOMPARE(differenceOf(user.savedNumbers(), user.commandNumbers(), {"importance", "ablation:kl"}), "");
        VERIFY_CONTAINS(user.summary(), correlationsOf(json));
        QCOMPARE(user.ranking(0, 1), formatCorrelation(json["spearman"].number()));
        QCOMPARE(user.ranking(0, 2), formatCorrelation(json["within_layers"]["spearman"].number()));
        QVERIFY(!user.savedNumbers(1).at("attnlrp").at("spearman").isEmpty());
        std::set<int> kinds;
        for (const auto& point : user.scatter()->content().points)
            kinds.insert(point.series);
        QCOMPARE(kinds.size(), 3U);

        user.choose("compareScaling", "Within layers");
        VERIFY_CONTAINS(user.summary(), correlationsOf(json["within_layers"]));
    }

    void aFallInAccuracyCountsAsDamage() {
        CompareUser user;
        user.choose("yScore", "Ablation: Accuracy");
        user.runToTheEnd();
        const double spearman =
            user.command("compare", {"--x", "importance", "--y", "ablation:accuracy"})["spearman"].number();
        QVERIFY(std::abs(spearman) > 0.01);
        QCOMPARE(user.ranking(0, 1), formatCorrelation(-spearman));
    }

    void twoSetsCompareTheirSweepsAndTheirScores() {
        CompareUser user;
        const auto other = user.openSecondSet();
        user.runToTheEnd();
        VERIFY_CONTAINS(user.summary(), correlationsOf(user.command(
                                            "compare", {"--x", "ablation", "--y", "ablation", "--eval-data", other})));
        user.choose("xScore", "Confidence");
        user.choose("yScore", "Importance");
        user.runToTheEnd();
        user.command("compare", {"--x", "confidence", "--y", "importance", "--eval-data", other});
        auto ours = user.savedNumbers();
        for (auto& [head, row] : ours)
            row["importance"] = row.at("importance on other.tsv");
        QCOMPARE(differenceOf(ours, user.commandNumbers(), {"importance"}), "");

        user.desk().opener.closeSecond();
        QCOMPARE(user.find<QComboBox>("yScore")->currentText(), "Ablation: KL to original");
    }

    void pointsAndCellsSelectEachOther() {
        CompareUser user;
        user.choose("yScore", "Confidence");
        QTest::qWait(30);
        const auto point = std::ranges::max(user.scatter()->content().points, {}, &PointPlot::Point::x);
        QTest::mouseClick(user.scatter(), Qt::LeftButton, {}, user.scatter()->positionOf(point));
        QVERIFY(user.desk().focus.selection() == std::set{point.head});
        QVERIFY(user.desk().focus.currentHead() == point.head);

        QTest::mousePress(user.scatter(), Qt::LeftButton, {}, {1, 1});
        QTest::mouseRelease(user.scatter(), Qt::LeftButton, {}, user.scatter()->rect().bottomRight());
        QCOMPARE(user.desk().focus.selection().size(), 12U);

        user.goTo("Heads");
        auto* cells = user.heatmap();
        QCOMPARE(cells->selection().size(), 12U);
        QTest::mouseClick(cells, Qt::LeftButton, Qt::ControlModifier, cells->cellRect(point.head).center());
        user.raise("comparePage");
        QCOMPARE(user.scatter()->selection().size(), 11U);
        QVERIFY(!user.scatter()->selection().contains(point.head));
    }

    void partialAndMismatchedInputsAreLabelled() {
        CompareUser user;
        user.raise("sweep");
        user.choose("trialMetric", "KL");
        user.enter("trialHeads", "enc.0.*");
        user.runToTheEnd();
        user.raise("comparePage");
        QCOMPARE(user.figure().caveat, "y: partial, 4 of 12 heads.");
        QVERIFY(user.ranking(0, 1).startsWith("≈"));
        QVERIFY(!user.scatter()->content().points.front().isFinal);

        user.desk().scores.setExamples(false, Slice{"the start", {0, 1, 2}});
        user.settle();
        VERIFY_CONTAINS(user.caveat(), "x: only on “the start”");

        // Scores under a mask are never set against the original model's sweep.
        user.click(encoderHead(2, 2));
        user.desk().scores.rescore();
        user.settle();
        QVERIFY(user.scatter()->content().points.empty());
        user.click(encoderHead(2, 1));
        VERIFY_CONTAINS(user.caveat(), "earlier mask");
    }

    void aLogAxisLeavesOutWhatItCannotShow() {
        PointPlot plot;
        plot.setContent({{{encoderHead(0, 0), 1, 0}, {encoderHead(0, 1), 2, 5}, {encoderHead(0, 2), NAN, 1}},
                         {"encoder"},
                         {"x"},
                         {"y", true}});
        QCOMPARE(plot.content().points.size(), 1U);
        QCOMPARE(plot.content().points.front().y, 5);
    }
};

REGISTER_SUITE(ComparePageTest);

} // namespace headscope::test

#include "comparepagetest.moc"
