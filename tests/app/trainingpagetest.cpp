#include "tests/support/pruningdriver.h"
#include "tests/support/trainingbench.h"

#include <QSlider>

namespace headscope::test {
namespace {

/// The window at the Train gates page, with short runs and a folder of its own.
class TrainingDriver : public PruningDriver {
public:
    TrainingDriver(const OpenRequest& request, const QString& targets, int steps) : PruningDriver(request) {
        raise("trainingPage");
        onPage<QLineEdit>("gateTargets")->setText(targets);
        onPage<QSpinBox>("gateSteps")->setValue(steps);
        window.findChild<QSpinBox*>("batchTokens")->setValue(200);
    }

    const GateAnalysis* gates() { return desk().document.study().latest<GateAnalysis>(); }
    const GatesUpdate& latest() { return gates()->runs.back().latest; }
    void awaitStep(int step) {
        QVERIFY(QTest::qWaitFor([&] { return gates() && latest().history.step >= step; }, patience));
    }
    void train() {
        runToTheEnd();
        QTRY_COMPARE(caveat(), "");
    }
};

} // namespace

/// The pages for gates and dynamics.
class TrainingPageTest : public QObject {
    Q_OBJECT

private slots:
    void levelsAreDrawnJoinThePruningCurvesAndApplyUndoably() {
        TrainingDriver user(Fixture("marian").request, "5, 2", 16);
        user.train();
        QCOMPARE(user.choices("trainingLevel").size(), 3);
        VERIFY_CONTAINS(user.summary(), "against the control");
        const auto level = *user.latest().result;
        QCOMPARE(level.mask().count(), 6);
        for (const auto head : level.gated)
            QCOMPARE(user.onPage<HeatmapView>()->scores().at(head), level.mask().isOff(head) ? 0.0F : 1.0F);
        const auto kept = user.plot("Heads kept")->content().curves.front();
        QVERIFY(kept.isFinal);
        QCOMPARE(std::pair(kept.points.front().y, kept.points.back().y), std::pair(8.0, 2.0));
        QCOMPARE(user.plot("Training loss")->content().curves.size(), 2U);
        QCOMPARE(savedLines(user.figure(2)).size(), 1 + 17);

        user.choose("trainingView", "Heads kept");
        QCOMPARE(user.plot("Heads kept by kind")->content().curves.front().points.size(), 3U);
        const auto layers = user.plot("Heads kept by layer")->content().curves.front().points;
        QCOMPARE(layers.at(0).y + layers.at(1).y, 2.0);

        user.press("applyLevel");
        user.settle();
        QCOMPARE(user.desk().document.mask().withOriginalWeights(), level.mask());
        QVERIFY(user.desk().document.mask().weights());
        QCOMPARE(user.onPage<QPushButton>("applyLevel")->text(), "In use");
        user.shortcut(Qt::Key_Z);
        QCOMPARE(user.desk().document.mask(), HeadMask());

        user.raise("shrinkPage");
        QCOMPARE(user.curves().size(), 1U);
        VERIFY_CONTAINS(user.curveNames().front(), "Gates");
        VERIFY_CLOSE(user.curves().front().points.back().y, level.evaluation.estimates.front().value, 1e-6);
    }

    void clicksAreAnsweredWhileItTrains() {
        TrainingDriver user(Fixture("bert").request, "3", 1'000'000);
        user.pressRun();
        user.awaitStep(2);
        user.click(encoderHead(0, 1));
        const auto isAnswered = [&user] {
            const auto& evaluation = user.desk().impact.evaluation();
            return evaluation && evaluation->mask.count() == 1 && evaluation->isComplete();
        };
        QTRY_VERIFY_WITH_TIMEOUT(isAnswered(), patience);
        user.awaitStep(user.latest().history.step + 2);
        QTRY_VERIFY(user.caveat().startsWith("Partial: step"));
        QVERIFY(!user.plot("Heads kept")->content().curves.front().isFinal);
        QVERIFY(!user.onPage<QPushButton>("applyLevel")->isEnabled());
    }

    void aStoppedRunGoesOnAlsoAfterARestart() {
        const auto request = Fixture("gpt2").request;
        const auto begin = [](TrainingDriver& user) {
            user.choose("gateMode", "Train only the gates");
            user.pressRun();
        };
        int stoppedAt = 0;
        {
            TrainingDriver user(request, "3", 400);
            begin(user);
            user.awaitStep(3);
            user.pressRun();
            user.settle();
            QTRY_COMPARE(user.runButton()->text(), "Resume");
            VERIFY_CONTAINS(user.caveat(), "Partial: stopped at step");
            user.pressRun();
            user.awaitStep(user.latest().history.step + 3);
            stoppedAt = user.latest().history.step;
        }
        TrainingDriver user(request, "3", 400);
        begin(user);
        user.awaitStep(1);
        QVERIFY(user.latest().history.step >= stoppedAt);
        QTRY_VERIFY_WITH_TIMEOUT(user.latest().result, patience);
        QTRY_VERIFY(user.summary().contains("Resumed at step"));
    }

    void badTargetsAndChangedSettingsAreSaid() {
        TrainingDriver user(Fixture("distilbert").request, "many", 10);
        VERIFY_CONTAINS(user.caveat(), "Give numbers of heads");
        QVERIFY(!user.runButton()->isEnabled());
        user.onPage<QLineEdit>("gateTargets")->setText("2");
        user.train();
        user.onPage<QSpinBox>("gateSteps")->setValue(20);
        VERIFY_CONTAINS(user.caveat(), "of other settings");
        user.launch(Fixture("gpt2").request);
        QVERIFY(!user.gates());
        QVERIFY(!user.plot("Training loss")->isVisible());
    }

    void dynamicsDrawsEachCheckpointAndScrubsTheHeatmap() {
        const Scratch scratch;
        auto run = toyRun(scratch, "run", 0);
        run.training.epochs = 3;
        const auto last = BlockingSession().collect<ScratchUpdate>(&Session::trainFromScratch, run).back().checkpoint;
        PruningDriver user({.model = last, .data = {.path = scratch.write("dev.tsv", toyTranslations(40, 2))}});
        user.raise("dynamicsPage");
        user.prune();
        const auto& curves = user.plot("dynamicsPlot")->content().curves;
        QCOMPARE(curves.size(), 3U);
        QCOMPARE(curves.front().points.front().y, 100.0);
        QCOMPARE(user.caveat(), "");
        VERIFY_CONTAINS(user.says("checkpoint"), "epoch 3");
        const auto late = user.onPage<HeatmapView>()->scores().at(encoderHead(0, 0));
        QTest::keyClick(user.onPage<QSlider>(), Qt::Key_Home);
        VERIFY_CONTAINS(user.says("checkpoint"), "epoch 1");
        QVERIFY(user.onPage<HeatmapView>()->scores().at(encoderHead(0, 0)).value() != late.value());
        QCOMPARE(savedLines(user.figure()).size(),
                 1 + 3 * std::ssize(curves.front().points) * std::ssize(user.info().metricsAlongWith(Metric::Loss)));
        user.onPage<QSpinBox>("--every")->setValue(2);
        VERIFY_CONTAINS(user.caveat(), "of other settings");
    }
};

REGISTER_SUITE(TrainingPageTest);

} // namespace headscope::test

#include "trainingpagetest.moc"
