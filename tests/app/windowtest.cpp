#include "app/gui/open/samples.h"
#include "engine/data/dataset.h"
#include "tests/support/driver.h"
#include "tests/support/mockhub.h"

#include <QClipboard>
#include <QListWidget>
#include <QMenu>

namespace headscope::test {
namespace {

QString accuracyOf(const Config& answers) {
    return formatNumber(answers["metrics"]["accuracy"].number(), 2);
}

/// Large enough that work on it is still running when the test acts.
OpenRequest longRequest(const Scratch& scratch) {
    auto request = Fixture("marian").request;
    const auto rows = readFile(request.data.path);
    auto table = rows;
    for (int copy = 0; copy < 100; ++copy)
        table += rows.substr(rows.find('\n') + 1);
    request.data.path = scratch.write("long.tsv", table);
    return request;
}

} // namespace

class WindowTest : public QObject {
    Q_OBJECT

private slots:
    void showsAMaskSeenBeforeWithoutAskingTheEngine() {
        Driver user;
        user.window.open(Fixture("distilbert").request);
        user.settle();
        user.click(encoderHead(0, 1));
        user.settle();
        const auto value = user.text("value");
        user.click(encoderHead(0, 1));
        user.click(encoderHead(0, 1));
        QVERIFY(!user.desk().impact.isEvaluating() && user.text("status").startsWith("Final"));
        QCOMPARE(user.text("value"), value);
    }

    void opensClicksUndoesExportsAndReopens() {
        Fixture fixture("distilbert");
        const auto dense = accuracyOf(fixture.expected["dense"]);
        const auto masked = accuracyOf(fixture.expected["masked"]);
        Driver user;
        user.press("open");
        user.enter("model", fixture.request.model);
        user.enter("data", fixture.request.data.path);
        user.accept();
        QCOMPARE(user.text("value"), dense);
        for (const char* score : {"importance", "lrp", "confidence"})
            QCOMPARE(user.heatmap(score)->scores().values().size(), 12U);

        user.click(encoderHead(0, 1));
        QVERIFY(!user.text("status").startsWith("Final"));
        user.click(encoderHead(2, 3), "confidence");
        user.clickRowLabel({AttentionKind::Encoder, 1});
        user.settle();
        QCOMPARE(user.mask(), fixture.expected["masked"]["off"].text());
        QCOMPARE(user.text("value"), masked);
        QVERIFY(user.text("change").startsWith("−"));
        VERIFY_CONTAINS(user.text("interval"), "95% interval");
        QCOMPARE(user.text("headsOff"), "6 of 12 heads off");

        for (int edit = 0; edit < 3; ++edit)
            user.shortcut(Qt::Key_Z);
        QCOMPARE(user.text("value"), dense);
        for (int edit = 0; edit < 3; ++edit)
            user.shortcut(Qt::Key_Y);
        QCOMPARE(user.text("value"), masked);

        const Scratch scratch;
        user.shortcut(Qt::Key_E);
        user.enter("parent", scratch.path());
        user.enter("name", "pruned");
        user.press("compatible");
        user.accept();
        VERIFY_CONTAINS(user.message(), "Exported to");

        fixture.request.model = scratch.path("pruned");
        user.open(fixture.request);
        QCOMPARE(user.text("headsOff"), "0 of 12 heads off");
        QCOMPARE(user.text("value"), masked);
        VERIFY_CONTAINS(user.message(), "already pruned");
    }

    void endsRapidTogglesOnTheLastMasksFigure() {
        const Fixture fixture("t5-gated");
        Driver user;
        user.open(fixture.request);
        const auto heads = user.desk().document.info()->layout.heads();
        for (std::size_t click = 0; click < 41; ++click) {
            user.click(heads[click * 11 % heads.size()]);
            QTest::qWait(static_cast<int>(click % 4));
        }
        user.settle();
        BlockingSession cold;
        const auto expected = cold.evaluate(cold.open(fixture.request), user.mask()).estimates.front();
        QCOMPARE(user.text("value"), formatNumber(expected.value, 2));
        QCOMPARE(user.text("change"), formatChange(expected.change(), 2));
    }

    void editsTheMaskByDragKeysAndClipboard() {
        Driver user;
        user.open(Fixture("bert").request);
        auto* heatmap = user.heatmap("lrp");
        QTest::mousePress(heatmap, Qt::LeftButton, {}, heatmap->cellRect(encoderHead(1, 2)).center());
        QTest::mouseMove(heatmap, heatmap->cellRect(encoderHead(0, 1)).center());
        QTest::mouseRelease(heatmap, Qt::LeftButton, {}, heatmap->cellRect(encoderHead(0, 1)).center());
        for (const auto key : {Qt::Key_Left, Qt::Key_Left, Qt::Key_Down, Qt::Key_Down, Qt::Key_Space})
            QTest::keyClick(heatmap, key);
        user.shortcut(Qt::Key_C);
        QCOMPARE(QApplication::clipboard()->text(), "enc.0.1,enc.0.2,enc.1.1,enc.1.2,enc.2.0");

        user.shortcut(Qt::Key_R);
        QCOMPARE(user.mask(), "");
        QApplication::clipboard()->setText("--off \"enc.*.3\"");
        user.shortcut(Qt::Key_V);
        QCOMPARE(user.mask(), "enc.0.3,enc.1.3,enc.2.3");
        QApplication::clipboard()->setText("enc.0.0,<b>enc.9.9</b>");
        user.shortcut(Qt::Key_V);
        VERIFY_CONTAINS(user.message(), "<b>enc.9.9</b>");
        QCOMPARE(user.mask(), "enc.0.3,enc.1.3,enc.2.3");
    }

    void explainsAHeadAndKeepsItAloneFromItsMenu() {
        Driver user;
        user.open(Fixture("bert").request);
        const auto cell = user.heatmap()->cellRect(encoderHead(1, 2)).center();
        const auto toolTip = [&user] { return user.toolTip(encoderHead(1, 2)); };
        VERIFY_CONTAINS(toolTip(), "enc.1.2");
        VERIFY_CONTAINS(toolTip(), "Guess");

        QContextMenuEvent rightClick(QContextMenuEvent::Mouse, cell, user.heatmap()->mapToGlobal(cell));
        QApplication::sendEvent(user.heatmap(), &rightClick);
        auto* menu = user.find<QMenu>();
        const auto entries = menu->actions();
        const auto keep =
            std::ranges::find_if(entries, [](QAction* entry) { return entry->text().startsWith("Keep only"); });
        QVERIFY(keep != entries.end());
        QTest::mouseClick(menu, Qt::LeftButton, {}, menu->actionGeometry(*keep).center());
        QCOMPARE(user.mask(), "enc.1.0,enc.1.1,enc.1.3");
        VERIFY_CONTAINS(toolTip(), "enc.1.2");
        QVERIFY(!toolTip().contains("Guess"));
    }

    void linksZoomAndSaysWhichMaskWasScored() {
        Driver user;
        user.open(Fixture("bert").request);
        const auto whole = user.heatmap()->view();
        user.window.findChild<QAction*>("zoomIn")->trigger();
        QVERIFY(user.heatmap()->view() != whole);
        QCOMPARE(user.heatmap("confidence")->view(), user.heatmap()->view());
        user.shortcut(Qt::Key_0);
        QCOMPARE(user.heatmap()->view(), whole);
        user.settle();

        QVERIFY(!user.find<QPushButton>("rescore")->isEnabled());
        user.click(encoderHead(0, 0));
        VERIFY_CONTAINS(user.text("scoredMask"), "all heads on");
        user.press("rescore");
        user.settle();
        VERIFY_CONTAINS(user.text("scoredMask"), "1 head off");
        QVERIFY(!user.heatmap()->scores().at(encoderHead(0, 0)));
    }

    void losesNothingWhenAnotherModelFailsToOpen() {
        Fixture fixture("bert");
        Driver user;
        user.open(fixture.request);
        user.click(encoderHead(0, 0));
        user.settle();
        const auto figure = user.text("value");

        const Scratch scratch;
        fixture.request.model = scratch.copyModel("distilbert");
        fixture.request.data = Fixture("distilbert").request.data;
        fs::resize_file(scratch.path("distilbert/model.safetensors"), 9000);
        user.open(fixture.request);
        VERIFY_CONTAINS(user.message(), "truncated");
        QCOMPARE(user.text("value"), figure);
        user.click(encoderHead(0, 1));
        user.settle();
        QCOMPARE(user.mask(), "enc.0.0,enc.0.1");
        QVERIFY(user.text("status").startsWith("Final"));
    }

    void keepsTheMaskForAnotherTestSet() {
        auto request = Fixture("bert").request;
        Driver user;
        user.open(request);
        user.click(encoderHead(0, 0));
        const Scratch scratch;
        request.model += "/";
        request.data.path = scratch.write("other.tsv", "text\tlabel\na\t0\n");
        user.open(request);
        QCOMPARE(user.mask(), "enc.0.0");
        VERIFY_CONTAINS(user.text("status"), "all examples (1)");
    }

    void showsNoNanWithEveryHeadOffOnOneExample() {
        const Scratch scratch;
        auto request = Fixture("t5").request;
        request.data = {scratch.write("source", "a\n"), {scratch.write("target", "b\n")}};
        Driver user;
        user.window.open(request, "*.*.*");
        user.settle();
        user.press("rescore");
        user.settle();
        QCOMPARE(user.message(), "");
        QCOMPARE(user.text("value"), "0.00");
        VERIFY_CONTAINS(user.text("interval"), "No interval");
        for (const auto* label : user.window.findChildren<QLabel*>())
            QVERIFY2(!label->text().contains(QRegularExpression("\\b(nan|inf)\\b")), qPrintable(label->text()));
    }

    void marksAStoppedEstimateAndResumesIt() {
        const Scratch scratch;
        Driver user;
        user.window.open(longRequest(scratch));
        QTRY_VERIFY_WITH_TIMEOUT(user.desk().impact.evaluation(), patience);
        user.press("cancel");
        QVERIFY(!user.desk().impact.isEvaluating());
        user.settle();
        QVERIFY(user.text("value").startsWith("≈"));
        VERIFY_CONTAINS(user.text("status"), "Stopped at");
        user.press("resume");
        VERIFY_CONTAINS(user.text("status"), "Estimate from");
    }

    void cancelsAStalledDownloadAndGoesOn() {
        MockHub hub(fixtureFolder() / "t5");
        hub.stalls = true;
        Driver user;
        user.window.open({MockHub::model});
        QTRY_VERIFY_WITH_TIMEOUT(!hub.weightDownloads().empty(), patience);
        user.press("cancel");
        user.open(Fixture("bert").request);
        QCOMPARE(user.message(), "");
        QVERIFY(user.text("status").startsWith("Final"));
    }

    void closesPromptlyInTheMiddleOfJobs() {
        const Scratch scratch, target;
        auto user = std::make_unique<Driver>();
        user->window.open(longRequest(scratch), "enc.0.0");
        QTRY_VERIFY_WITH_TIMEOUT(user->window.desk().impact.evaluation(), patience);
        user->desk().exports.start(user->desk().document.workspace(), {.folder = target.path("pruned")});
        QVERIFY(user->window.desk().impact.isEvaluating());
        QElapsedTimer closing;
        closing.start();
        user.reset();
        QVERIFY(closing.elapsed() < 10'000);
        QVERIFY(fs::is_empty(target.path()) || fs::exists(target.path("pruned/config.json")));
    }

    void offersSamplesThatAreWellFormed() {
        const auto* language = causalLanguageModelling();
        const std::map<QString, std::pair<Task, Task>> tasks{{"sentiment.tsv", {classification(), classification()}},
                                                             {"english-german.tsv", {translation(), translation()}},
                                                             {"english.txt", {language, language}},
                                                             {"indirect-objects.tsv", {language, language}},
                                                             {"colours.tsv", {language, language}},
                                                             {"conversations.jsonl", {language, conversation()}},
                                                             {"questions.jsonl", {language, multipleChoice()}},
                                                             {"minimal-pairs.jsonl", {language, minimalPairs()}},
                                                             {"last-words.jsonl", {language, lastWord()}},
                                                             {"similar-sentences.tsv", {embedding(), embedding()}},
                                                             {"passages.jsonl", {regression(), ranking()}},
                                                             {"entities.conll", {tagging(), tagging()}}};
        QCOMPARE(samples().size(), tasks.size());
        for (const auto& sample : samples()) {
            const auto [ofModel, measured] = tasks.at(sample.fileName);
            const auto dataset = readDataset(sample.unpack().data, ofModel);
            QCOMPARE(dataset.task, measured);
            QVERIFY(dataset.examples.size() >= 30);
            // The tests run offline, so the click gets as far as asking for the model.
            Driver user;
            if (sample.goal == Goal::None) {
                auto* list = user.find<QListWidget>("samples");
                const auto row = list->visualItemRect(list->findItems(sample.title, Qt::MatchStartsWith).at(0));
                QTest::mouseClick(list->viewport(), Qt::LeftButton, {}, row.center());
            } else {
                user.press(sample.fileName);
            }
            user.settle();
            VERIFY_CONTAINS(user.message(), "Cannot download " + toQString(sample.model));
        }
    }
};

REGISTER_SUITE(WindowTest);

} // namespace headscope::test

#include "windowtest.moc"
