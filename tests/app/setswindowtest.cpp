#include "engine/probe/scorejob.h"
#include "engine/probe/trials.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/menudriver.h"
#include "widgets/plots/estimateview.h"

#include <QScopeGuard>
#include <QSignalSpy>
#include <QTableWidget>

namespace headscope::test {
namespace {

/// The DistilBERT fixture's test set in two unequal parts, with a column of awkward values.
struct TwoSets {
    TwoSets() {
        const auto lines = toQString(readFile(first.data.path)).split('\n', Qt::SkipEmptyParts);
        const std::string header = "text\tlabel\tgenre\n";
        std::array tables{header, header};
        for (int line = 1; line < lines.size(); ++line)
            tables.at(line % 3 == 0 ? 1 : 0) +=
                lines[line].toStdString() + (line % 2 == 0 ? "\t<b>R&D</b>\n" : "\t=1+1\n");
        first.data.path = scratch.write("dev.tsv", tables[0]);
        second.data.path = scratch.write("test.tsv", tables[1]);
    }

    Scratch scratch;
    OpenRequest first = Fixture("distilbert").request;
    OpenRequest second = first;
};

void addSet(Driver& user, const OpenRequest& request) {
    user.shortcut(Qt::Key_D);
    user.enter("data", request.data.path);
    if (user.sees("prefix"))
        user.enter("prefix", request.prefix);
    user.accept();
}

Estimate coldEstimate(const OpenRequest& request, const std::string& off, Metric metric) {
    BlockingSession cold;
    const auto workspace = cold.open(request);
    return cold.collect<Evaluation>(createEvaluationJob, workspace, EvaluationRequest{maskOf(workspace, off), {metric}})
        .back()
        .estimates.front();
}

/// The largest relative difference between the window's scores and those that the engine gives without a window.
double gapToColdScores(Driver& user, const OpenRequest& data, const ScoreRequest& request) {
    BlockingSession cold;
    const auto expected = cold.collect<ScoreMap>(createScoreJob, cold.open(data), request).back().raw;
    const auto& shown = user.heatmap(toQString(scoreName(request.kind)))->scores();
    double gap = 0;
    for (const auto& [head, score] : expected.values())
        gap = std::max(gap, std::abs(1 - shown.at(head).value_or(1e9) / score));
    return gap;
}

} // namespace

/// Two test sets, slices, and the options of the scores.
class SetsWindowTest : public QObject {
    Q_OBJECT

private slots:
    void confirmsOnlyTheCurrentMaskOnHeldOutData() {
        const TwoSets sets;
        Driver user;
        user.launch(sets.first, "enc.1.*");
        QVERIFY(!user.sees("confirm"));
        QVERIFY(!entryAt(user, {"Analyse", "Confirm"})->isEnabled());
        addSet(user, sets.second);
        VERIFY_CONTAINS(user.description(), "test.tsv (16)");
        user.choose("metric", "Loss");
        user.press("confirm");
        user.settle();
        const auto expected = coldEstimate(sets.second, "enc.1.*", Metric::Loss);
        const auto figure =
            QString("Loss %1 (%2)")
                .arg(formatMetric(expected.value, Metric::Loss), formatMetricChange(expected.change(), Metric::Loss));
        QCOMPARE(user.text("heldOutFigure"), figure);
        QCOMPARE(user.text("heldOutSet"), "Held out: test.tsv");

        user.click(encoderHead(0, 0));
        QVERIFY(!user.sees("heldOutFigure") && user.sees("confirm"));
        user.shortcut(Qt::Key_Z);
        QCOMPARE(user.text("heldOutFigure"), figure);
        user.choose("metric", "Accuracy");
        QVERIFY(!user.sees("heldOutFigure"));

        // An answer that is on its way when the mask changes must not arrive.
        pick(user, {"Analyse", "Confirm"});
        user.click(encoderHead(0, 0));
        user.settle();
        QVERIFY(!user.sees("heldOutFigure"));
    }

    void aMetricThatIsAlreadyBeingMeasuredIsShownAtOnce() {
        Driver user;
        user.launch(Fixture("bert").request);
        user.desk().document.changeMask(maskWithout(encoderHead(0, 0)), "Off");
        const QSignalSpy changes(&user.desk().impact, &LiveImpact::changed);
        user.desk().document.setMetric(Metric::Loss);
        QVERIFY(user.desk().impact.isEvaluating() && !changes.empty());
    }

    void aSetOnWhichHeadsWereClickedIsNotHeldOutAfterASwap() {
        const TwoSets sets;
        Driver user;
        user.launch(sets.first);
        addSet(user, sets.second);
        user.click(encoderHead(0, 0));
        pick(user, {"File", "Swap"});
        user.settle();
        user.press("confirm");
        user.settle();
        VERIFY_CONTAINS(user.text("heldOutSet"), "it had a part in choosing the heads");
    }

    void aFirstTestSetJoinsTheStudyThatIsOpen() {
        const TwoSets sets;
        Driver user;
        user.launch({sets.first.model}, "enc.1.*");
        const auto path = toQString(sets.scratch.path("a.headscope").string());
        user.desk().keeper.save(path);
        user.settle();
        addSet(user, sets.first);
        QCOMPARE(user.desk().keeper.path(), path);
        QVERIFY(user.window.isWindowModified() && !user.desk().document.secondSet());
        QCOMPARE(user.text("value"),
                 formatMetric(coldEstimate(sets.first, "enc.1.*", Metric::Accuracy).value, Metric::Accuracy));
    }

    void calibratesOnEitherSetAndSaysWhich() {
        const TwoSets sets;
        Driver user;
        user.launch(sets.first);
        QVERIFY(user.text("scoredData").isEmpty());
        addSet(user, sets.second);
        QCOMPARE(user.text("scoredData"), "On dev.tsv");
        QVERIFY(gapToColdScores(user, sets.second, {}) > 1e-2);

        pick(user, {"scoreOptions", "test.tsv"});
        user.settle();
        QCOMPARE(user.text("scoredData"), "On test.tsv");
        QVERIFY(gapToColdScores(user, sets.second, {}) < 1e-3);
        pick(user, {"ablationKind", "Mean"});
        user.settle();
        user.press("confirm");
        user.settle();
        VERIFY_CONTAINS(user.text("ablationNote"), "of test.tsv");
        VERIFY_CONTAINS(user.text("heldOutSet"), "not held out");
        pick(user, {"ablationKind", "dev.tsv"});
        user.settle();
        VERIFY_CONTAINS(user.text("ablationNote"), "of dev.tsv");

        pick(user, {"File", "Close second"});
        user.settle();
        QVERIFY(user.text("scoredData").isEmpty() && !user.sees("heldOutSet"));
        QVERIFY(gapToColdScores(user, sets.first, {}) < 1e-3);
    }

    void aFileIsNotHeldOutFromItselfOrFromItsReferenceSet() {
        const TwoSets sets;
        Driver user;
        const auto confirmOn = [&user](const OpenRequest& request) {
            addSet(user, request);
            user.press("confirm");
            user.settle();
            return user.text("heldOutSet");
        };
        user.launch(sets.first, "enc.1.*");
        VERIFY_CONTAINS(confirmOn(sets.first), "32 of its texts are in both sets");
        QCOMPARE(confirmOn(sets.second), "Held out: test.tsv");
        for (const char* entry : {"Mean", "test.tsv"}) {
            pick(user, {"ablationKind", entry});
            user.settle();
        }
        VERIFY_CONTAINS(confirmOn(sets.second), "the reference set comes from it");
    }

    void swapsSetsWithTheirPrefixesAndKeepsTheMask() {
        const auto first = Fixture("t5").request;
        auto second = first;
        second.prefix = "the city: ";
        Driver user;
        user.launch(first, "enc.0.1");
        addSet(user, second);
        user.choose("metric", "Loss");
        user.settle();
        const auto figureOfFirst = user.text("value");

        pick(user, {"File", "Swap"});
        user.settle();
        QCOMPARE(user.text("scoredData"), "On t5.tsv after \"the city: \"");
        QCOMPARE(user.text("value"), formatMetric(coldEstimate(second, "enc.0.1", Metric::Loss).value, Metric::Loss));
        QVERIFY(user.text("value") != figureOfFirst);
        VERIFY_CONTAINS(user.text("heldOutFigure"), figureOfFirst);

        // The two share their weights, so a reference set serves both.
        pick(user, {"ablationKind", "Mean"});
        user.settle();
        pick(user, {"File", "Swap"});
        user.settle();
        QCOMPARE(user.desk().document.mask().ablation().kind, AblationKind::Mean);
        QVERIFY(user.text("status").startsWith("Final"));
    }

    void timingsOutliveTheSetOnWhichTheyWereTaken() {
        const TwoSets sets;
        Driver user;
        user.launch(sets.first);
        addSet(user, sets.second);
        auto& desk = user.desk();
        desk.runner.ask(desk.latencies.question({}));
        user.settle();
        desk.document.swapSets();
        desk.opener.closeSecond();
        QVERIFY(!desk.document.secondSet() && desk.latencies.speedOf(HeadMask()));
    }

    void keepsTheSecondSetOnlyForTheSameModel() {
        const TwoSets sets;
        Driver user;
        user.launch(sets.first);
        addSet(user, sets.second);
        user.launch(Fixture("distilbert").request);
        pick(user, {"ablationKind", "Mean"});
        user.click(encoderHead(0, 0));
        user.settle();
        user.press("confirm");
        user.settle();
        QVERIFY(user.sees("heldOutFigure"));
        QCOMPARE(user.message(), "");

        user.launch(Fixture("bert").request);
        QVERIFY(!user.desk().document.secondSet());
        QVERIFY(!entryAt(user, {"File", "Swap"})->isEnabled());
    }

    void offersLabelsForASecondSetAndSurvivesABadOne() {
        TwoSets sets;
        Driver user;
        user.launch(sets.first);
        const auto figure = user.text("value");
        auto renamed = toQString(readFile(Fixture("distilbert").request.data.path));
        renamed.replace("\t0\n", "\tnay\n").replace("\t1\n", "\tyea\n");
        sets.second.data.path = sets.scratch.write("renamed.tsv", renamed.toStdString());
        addSet(user, sets.second);
        QVERIFY(!user.desk().document.secondSet());
        user.press("offer");
        user.settle();
        QCOMPARE(infoOf(user.desk().document.secondSet()).request.data.labels,
                 (std::vector<std::string>{"nay", "yea"}));

        sets.second.data.path = sets.scratch.path("missing.tsv");
        addSet(user, sets.second);
        VERIFY_CONTAINS(user.message(), "missing.tsv");
        VERIFY_CONTAINS(user.description(), "renamed.tsv");
        QCOMPARE(user.text("value"), figure);
    }

    void slicesTheImpactAndTheScores() {
        const TwoSets sets;
        Driver user;
        user.launch(sets.first, "enc.1.*");
        user.choose("metric", "Loss");
        user.goTo("Slices");
        user.choose("sliceKey", "genre");
        user.settle();

        // The slice as a test set of its own.
        auto part = sets.first;
        const auto lines = toQString(readFile(part.data.path)).split('\n');
        part.data.path =
            sets.scratch.write("part.tsv", (lines.mid(0, 1) + lines.filter("R&D")).join('\n').toStdString());
        const auto& rows = user.find<EstimateView>()->rows();
        QCOMPARE(rows.size(), 3U);
        QCOMPARE(rows[0].name, "genre: <b>R&D</b>");
        VERIFY_CLOSE(rows[0].estimate->change(), coldEstimate(part, "enc.1.*", Metric::Loss).change(), 1e-5);
        QCOMPARE(rows[0].examples + rows[1].examples, rows[2].examples);
        auto* tab = user.find<QWidget>("slicesPage");
        QCOMPARE(savedLines(tab->findChild<FigureSaver*>()->figure()).size(),
                 1 + 3 * std::ssize(user.info().metricsAlongWith(Metric::Loss)));
        user.shortcut(Qt::Key_R);
        user.settle();
        QCOMPARE(rows[0].estimate->change(), 0);
        tab->findChild<QTableWidget*>()->selectRow(0);
        user.press("run");
        user.settle();
        QCOMPARE(user.text("scoredData"), "On genre: <b>R&D</b>");
        QVERIFY(gapToColdScores(user, part, {}) < 1e-3);
        QVERIFY(entryAt(user, {"scoreOptions", "By genre", "genre: <b>R&D</b>"})->isChecked());
        pick(user, {"scoreOptions", "The whole set"});
        user.settle();
        QVERIFY(gapToColdScores(user, part, {}) > 1e-2);

        user.goTo("Slices");
        user.click(encoderHead(2, 2));
        QVERIFY(!rows[0].estimate);
        user.launch(Fixture("gpt2").request);
        user.goTo("Slices");
        QTest::qWait(20);
        user.settle();
        QVERIFY(rows.front().name.startsWith("length: ") && rows.front().estimate);
    }

    void savesPlotsOnWhiteFromADarkTheme() {
        const auto restore = qScopeGuard([light = QApplication::palette()] { QApplication::setPalette(light); });
        QApplication::setPalette(QPalette(QColor(0x353535), QColor(0x2B2B2B)));
        const TwoSets sets;
        Driver user;
        user.launch(sets.first, "enc.1.*");
        user.goTo("Slices");
        user.choose("sliceKey", "genre");
        user.settle();
        const auto lightnessOf = [](const QImage& image) {
            return image.scaled(1, 1, Qt::IgnoreAspectRatio, Qt::SmoothTransformation).pixelColor(0, 0).lightness();
        };
        const auto path = toQString(sets.scratch.path("plot.png").string());
        for (const auto* save :
             {user.find<FigureSaver>("saveHistory"), user.find<QWidget>("slicesPage")->findChild<FigureSaver*>()}) {
            saveFigure(save->figure(), path);
            QVERIFY(lightnessOf(QImage(path)) > 220);
            QVERIFY(lightnessOf(save->figure().widget->grab().toImage()) < 100);
        }
    }

    void computesAttnLrpOnlyOnRequest() {
        const auto request = Fixture("distilbert").request;
        Driver user;
        user.launch(request);
        QVERIFY(!user.sees("attnlrp") && !user.desk().scores.map(ScoreKind::AttnLrp));
        user.click(encoderHead(0, 0));
        pick(user, {"Analyse", "Show AttnLRP"});
        user.settle();
        // Under the mask that the other scores have, so that they can be compared.
        QVERIFY(user.sees("lrp") && gapToColdScores(user, request, {ScoreKind::AttnLrp}) < 1e-3);
        VERIFY_CONTAINS(user.toolTip(encoderHead(1, 1)), "signed mean");

        user.launch(Fixture("bert").request);
        user.settle();
        QVERIFY(gapToColdScores(user, Fixture("bert").request, {ScoreKind::AttnLrp}) < 1e-3);
    }

    void offersImportancePerToken() {
        const auto request = Fixture("distilbert").request;
        Driver user;
        user.launch(request);
        QVERIFY(gapToColdScores(user, request, {.isPerToken = true}) > 1e-2);
        pick(user, {"scoreOptions", "Per token"});
        user.settle();
        QVERIFY(gapToColdScores(user, request, {.isPerToken = true}) < 1e-3);
        VERIFY_CONTAINS(savedLines(user.find<FigureSaver>("saveHeatmap")->figure(0)).front(), "per-token");
    }
};

REGISTER_SUITE(SetsWindowTest);

} // namespace headscope::test

#include "setswindowtest.moc"
