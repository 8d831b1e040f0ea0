#include "engine/analyses/random/random.h"
#include "engine/probe/referencejob.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/menudriver.h"
#include "tests/support/trialdriver.h"
#include "widgets/plots/estimateview.h"

#include <QClipboard>
#include <QSpinBox>

namespace headscope::test {
namespace {

/// The engine without a window, on the first set that the window has open.
struct ColdEngine {
    explicit ColdEngine(Driver& user) : workspace(session.open(user.info().request)) {}

    HeadMask mask(const std::string& off, const AblationRequest& ablation) {
        auto mask = maskOf(workspace, off);
        mask.setAblation(session.collect<Ablation>(createReferenceJob, workspace, ablation).back());
        return mask;
    }
    Estimate estimate(const HeadMask& mask, Metric metric) {
        return session.collect<Evaluation>(createEvaluationJob, workspace, EvaluationRequest{mask, {metric}})
            .back()
            .estimates.front();
    }

    BlockingSession session;
    WorkspaceHandle workspace;
};

void chooseAblation(Driver& user, const QString& entry) {
    pick(user, {"ablationKind", entry});
    user.settle();
}

QMenu* menuOf(Driver& user, HeadId head) {
    emit user.heatmap()->menuRequested(head, {});
    return user.find<QMenu>();
}

void pickFromMenuOf(Driver& user, HeadId head, const QString& entry) {
    entryOf(menuOf(user, head), entry)->trigger();
    user.activate();
}

} // namespace

/// Kinds of ablation and random masks, as the window offers them.
class AblationWindowTest : public QObject {
    Q_OBJECT

private slots:
    void measuresTheChosenKindAndUndoesIt() {
        Driver user;
        user.launch(Fixture("distilbert").request, "enc.0.1,enc.1.*");
        user.choose("metric", "Loss");
        user.settle();
        ColdEngine cold(user);
        const auto expected = [&](const AblationRequest& ablation) {
            return formatMetric(cold.estimate(cold.mask(user.mask(), ablation), Metric::Loss).value, Metric::Loss);
        };
        QStringList figures{user.text("value")};
        QVERIFY(!user.sees("ablationNote"));

        pick(user, {"ablationKind", "Mean"});
        VERIFY_CONTAINS(user.text("ablationNote"), "Preparing mean ablation. Until then: zero");
        user.settle();
        QCOMPARE(figures.emplace_back(user.text("value")), expected({AblationKind::Mean}));
        chooseAblation(user, "Up to 16");
        QCOMPARE(user.text("ablationNote"), "Ablation: mean (16 examples of distilbert.tsv, seed 0)");
        QCOMPARE(figures.emplace_back(user.text("value")), expected({AblationKind::Mean, 16}));
        chooseAblation(user, "Resample");
        QCOMPARE(figures.emplace_back(user.text("value")), expected({AblationKind::Resample, 16}));
        QCOMPARE(figures.removeDuplicates(), 0);

        for (figures.pop_back(); !figures.isEmpty(); figures.pop_back()) {
            user.shortcut(Qt::Key_Z);
            QCOMPARE(user.text("value"), figures.back());
        }
        QCOMPARE(user.find<QToolButton>("ablationKind")->text(), "Zero");
        QVERIFY_THROWS_EXCEPTION(std::runtime_error, entryAt(user, {"ablationKind", "Patch"}));
    }

    void patchesAContrastFromItsCorruptedPrompts() {
        const Scratch scratch;
        auto request = Fixture("gpt2").request;
        request.data.path =
            scratch.write("contrasts.tsv", "prompt\tright\twrong\tcorrupted\n"
                                           "We saw the man and a dog in\tthe\ta\tWe saw the dog and a man in\n"
                                           "It is cold but not wet\tand\tto\tIt is wet but not cold\n");
        Driver user;
        user.launch(request);
        const HeadId head{{AttentionKind::Decoder, 1}, 0};
        VERIFY_CONTAINS(user.toolTip(head), "gradient: logit difference");
        user.click(head);
        user.settle();
        const auto zeroed = user.text("value");
        chooseAblation(user, "Patch");
        ColdEngine cold(user);
        const auto patched = cold.estimate(cold.mask("dec.1.0", {AblationKind::Patch}), Metric::LogitDifference);
        QCOMPARE(user.text("value"), formatMetric(patched.value, Metric::LogitDifference));
        QVERIFY(user.text("value") != zeroed);
        QCOMPARE(user.text("ablationNote"), "Ablation: patch");

        user.launch(Fixture("gpt2").request);
        VERIFY_CONTAINS(user.message(), "leave them zeroed");
        QVERIFY(user.text("status").startsWith("Final"));
        QCOMPARE(user.desk().document.study().history.size(), 3U);
    }

    void keepsTheKindThroughEveryEdit() {
        Driver user;
        user.launch(Fixture("bert").request);
        chooseAblation(user, "Mean");
        const auto chosen = user.desk().document.mask().ablation();
        QCOMPARE(chosen.kind, AblationKind::Mean);
        // Without a head to replace, the scores still hold.
        QVERIFY(!user.find<QPushButton>("rescore")->isEnabled());
        const auto isKeptWith = [&](const std::string& off) {
            return user.mask() == off && user.desk().document.mask().ablation() == chosen;
        };

        user.click(encoderHead(0, 1));
        QVERIFY(isKeptWith("enc.0.1"));
        QApplication::clipboard()->setText("enc.2.*");
        user.shortcut(Qt::Key_V);
        QVERIFY(isKeptWith("enc.2.*"));
        user.shortcut(Qt::Key_R);
        QVERIFY(isKeptWith(""));
        pickFromMenuOf(user, encoderHead(1, 2), "Keep only");
        QVERIFY(isKeptWith("enc.1.0,enc.1.1,enc.1.3"));

        user.press("rescore");
        user.settle();
        QCOMPARE(user.text("scoredMask"), "Scored with 3 heads off (mean)");
        chooseAblation(user, "Zero");
        QCOMPARE(user.text("scoredMask"), "Earlier mask, 3 heads off (mean)");
        QCOMPARE(user.message(), "");
    }

    void dropsAReferenceSetWithItsWeights() {
        Driver user;
        user.launch(Fixture("bert").request, "enc.0.0");
        chooseAblation(user, "Mean");
        user.launch(Fixture("bert").request);
        VERIFY_CONTAINS(user.message(), "leave them zeroed");
        QCOMPARE(user.mask(), "enc.0.0");
        for (const auto& entry : user.desk().document.study().history)
            QCOMPARE(entry.mask.ablation().kind, AblationKind::Zero);

        // This one is still being prepared when the other model arrives, or is dropped then.
        pick(user, {"ablationKind", "Resample"});
        user.launch(Fixture("distilbert").request, "enc.1.1");
        user.giveUpUnsavedWork();
        user.settle();
        QCOMPARE(user.desk().document.mask().ablation().kind, AblationKind::Zero);
        chooseAblation(user, "Mean");
        VERIFY_CONTAINS(user.text("ablationNote"), "distilbert.tsv");
        QVERIFY(user.text("status").startsWith("Final"));
        QCOMPARE(user.message(), "");
    }

    void saysWhatAnExportWillHold() {
        const Scratch scratch;
        Fixture fixture("distilbert");
        Driver user;
        user.launch(fixture.request, "enc.1.*");
        chooseAblation(user, "Resample");
        user.shortcut(Qt::Key_E);
        VERIFY_CONTAINS(user.text("exportedAblation"), "cannot hold resample");
        QVERIFY(!user.find<QPushButton>("export")->isEnabled());
        user.find<QDialog>()->reject();

        chooseAblation(user, "Mean");
        user.choose("metric", "Loss");
        user.settle();
        const auto masked = user.text("value");
        user.shortcut(Qt::Key_E);
        VERIFY_CONTAINS(user.text("exportedAblation"), "output bias");
        user.enter("parent", scratch.path());
        user.enter("name", "mean");
        user.accept();
        fixture.request.model = scratch.path("mean");
        user.launch(fixture.request);
        user.choose("metric", "Loss");
        user.settle();
        QCOMPARE(user.text("value"), masked);
    }

    void placesTheMaskAmongRandomOnes() {
        TrialDriver user(Fixture("distilbert").request, "random_masks");
        pick(user, {"Analyse", "Run: Random"});
        VERIFY_CONTAINS(user.message(), "Switch some heads off first");
        user.clickRowLabel({AttentionKind::Encoder, 1});
        user.choose("metric", "Loss");
        chooseAblation(user, "Mean");
        user.runToTheEnd();

        ColdEngine cold(user);
        const auto own = cold.mask("enc.1.*", {AblationKind::Mean});
        std::vector<Estimate> random(20);
        std::ranges::transform(randomMasksLike(own, user.info().layout, 20, 0), random.begin(),
                               [&](const HeadMask& mask) { return cold.estimate(mask, Metric::Loss); });
        const auto control = compareWithRandom(cold.estimate(own, Metric::Loss), random);
        VERIFY_CONTAINS(user.summary(), "mean " + formatMetric(control.mean, Metric::Loss));
        VERIFY_CONTAINS(user.summary(), QString("Of 20, %1 do at least as well").arg(control.asGood));
        QVERIFY(user.find<EstimateView>()->rows().at(control.asGood).standsOut);
        QCOMPARE(user.caveat(), "");
        const auto lines = savedLines(user.figure());
        QCOMPARE(lines.size(), 22);
        QVERIFY(lines[1].startsWith("distilbert.tsv,,enc.1.*,") && lines[1].endsWith(",own"));

        user.click(encoderHead(0, 0));
        VERIFY_CONTAINS(user.caveat(), "earlier mask");
        VERIFY_CONTAINS(user.figure().caveat, "earlier mask");
    }

    void cancelsRandomMasksFromTheStatusBar() {
        TrialDriver user(Fixture("distilbert").request, "random_masks");
        user.clickRowLabel({AttentionKind::Encoder, 0});
        user.settle();
        user.onPage<QSpinBox>("--random")->setValue(400);
        user.pressRun();
        QCOMPARE(user.desk().activities.shown()->activity, "Random masks");
        while (!user.desk().document.study().latest<RandomAnalysis>())
            QCoreApplication::processEvents(QEventLoop::WaitForMoreEvents);
        user.press("cancel");
        user.settle();
        VERIFY_CONTAINS(user.caveat(), QRegularExpression("^Partial: \\d+ of 400 random masks"));
        QCOMPARE(user.runButton()->text(), "Run");
    }

    void linksSelectionAndBadgesOnEveryMap() {
        Driver user;
        user.launch(Fixture("bert").request);
        auto& desk = user.desk();
        const auto head = encoderHead(1, 2);
        QTest::mouseClick(user.heatmap(), Qt::LeftButton, Qt::ShiftModifier, user.heatmap()->cellRect(head).center());
        pickFromMenuOf(user, encoderHead(0, 0), "Select");
        QCOMPARE(user.heatmap("confidence")->selection(), (std::set{encoderHead(0, 0), head}));

        std::vector<HeadId> asked;
        for (const auto request : {&Focus::evidenceRequested, &Focus::attentionRequested})
            connect(&desk.focus, request, this, [&asked](HeadId about) { asked.push_back(about); });
        desk.focus.setBadges({{head, "PR"}});

        QTest::mouseClick(user.heatmap("lrp"), Qt::LeftButton, {}, user.heatmap("lrp")->badgeRect(head).center());
        pickFromMenuOf(user, encoderHead(2, 0), "Show evidence");
        pickFromMenuOf(user, encoderHead(2, 1), "Show attention");
        QCOMPARE(asked, (std::vector{head, encoderHead(2, 0), encoderHead(2, 1)}));
        QCOMPARE(user.mask(), "");
        pickFromMenuOf(user, head, "Switch the selected");
        QCOMPARE(user.mask(), "enc.0.0,enc.1.2");

        user.launch(Fixture("distilbert").request);
        QVERIFY(user.heatmap()->selection().empty());
        QVERIFY(!user.heatmap()->badges().contains(head) || user.heatmap()->badges().at(head) != "PR");
    }

    void savesTheHeatmapsAndTheHistory() {
        Driver user;
        user.launch(Fixture("bert").request, "enc.0.1");
        const auto heatmap = user.find<FigureSaver>("saveHeatmap")->figure(0);
        VERIFY_CONTAINS(heatmap.caption,
                        "scored with all heads on. Crosses mark the heads that were then switched off");
        const auto cells = savedLines(heatmap).at(2).split(',');
        QCOMPARE(cells.front(), "enc.0.1");
        QCOMPARE(cells.at(4).toDouble(), *user.heatmap()->scores().at(encoderHead(0, 1)));

        const auto edit = savedLines(user.find<FigureSaver>("saveHistory")->figure()).back().split(',');
        QCOMPARE(edit.mid(0, 3), (QStringList{"1", "enc.0.1", "zero"}));
        QCOMPARE(formatMetric(edit.at(5).toDouble(), Metric::Accuracy), user.text("value"));
    }

    void theMenusAndTheKeysReachEveryPage() {
        Driver user;
        user.launch(Fixture("bert").request);
        for (const auto& entry : user.workspace().lab()->entries()) {
            pick(user, {"Analyse", entry.title});
            QVERIFY(entry.page->isVisible() && entry.question.endsWith('?'));
        }
        for (int index = 0; index < 4; ++index) {
            user.shortcut(static_cast<Qt::Key>(Qt::Key_1 + index));
            QCOMPARE(user.currentPage(), user.pages().at(index));
        }
        user.shortcut(Qt::Key_I);
        QVERIFY(!user.sees("inspector"));
        QCOMPARE(user.window.size(), QSize(1366, 730));
    }
};

REGISTER_SUITE(AblationWindowTest);

} // namespace headscope::test

#include "ablationwindowtest.moc"
