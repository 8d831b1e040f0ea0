#include "app/gui/pages/heads/headlist.h"
#include "app/gui/pages/heads/headtablemodel.h"
#include "tests/support/studydriver.h"

#include <QDoubleSpinBox>
#include <QListWidget>
#include <QTableView>
#include <QTreeWidget>
#include <qcustomplot.h>

namespace headscope::test {
namespace {

struct HeadsUser : TrialDriver {
    explicit HeadsUser(const OpenRequest& request = Fixture("distilbert").request) : TrialDriver(request, "headsPage") {
        QTest::qWait(150);
    }

    QTableView& table() { return *onPage<QTableView>("headTable"); }
    HeadTableModel& list() { return *static_cast<HeadTableModel*>(table().model()); }
    void pointAt(HeadId head) {
        const QPointF place = heatmap()->cellRect(head).center();
        QMouseEvent move(QEvent::MouseMove, place, place, Qt::NoButton, Qt::NoButton, Qt::NoModifier);
        QApplication::sendEvent(heatmap(), &move);
    }
    void leaveTheMap() {
        QEvent leave(QEvent::Leave);
        QApplication::sendEvent(heatmap(), &leave);
    }
};

} // namespace

/// The ranked list, the inspector and the history.
class HeadsPageTest : public QObject {
    Q_OBJECT

private slots:
    void measuresOnlyTheSelectedHeadsAndDrawsThemAsBars() {
        HeadsUser user;
        user.choose("headFilter", "The top 5");
        const auto selected = user.desk().focus.selection();
        QTRY_VERIFY(user.runButton()->text().startsWith("Measure 5"));
        user.pressRun();
        user.settle();
        const auto& measured = user.desk().effects.measured().estimates;
        QVERIFY(std::ranges::equal(measured | std::views::keys, selected));
        QTRY_VERIFY(user.runButton()->text().startsWith("Measure the rest"));

        const auto figure = user.window.findChild<HeadList*>()->figure();
        const auto bars = qobject_cast<QCPBars*>(figure.plot->plottable())->data();
        QCOMPARE(bars->size(), 5);
        for (int row = 0; row < 5; ++row)
            QCOMPARE(bars->at(row)->value,
                     user.desk().scores.map(ScoreKind::Importance)->raw.at(user.list().headAt(row)).value());
    }

    void goodNewsGoesWithItsPageAndAnErrorStays() {
        HeadsUser user;
        emit user.desk().notices.succeeded("Saved.");
        QCOMPARE(user.message(), "Saved.");
        user.press("Examples");
        QCOMPARE(user.message(), "");
        emit user.desk().notices.failed("Lost.");
        user.press("Heads");
        QCOMPARE(user.message(), "Lost.");
    }

    void measureAllRanksByTheCommandsLossAndShowsItWithItsSign() {
        HeadsUser user(Fixture("marian").request);
        QTRY_VERIFY_WITH_TIMEOUT(user.runButton()->text().startsWith("Measure all ("), patience);
        user.runToTheEnd();
        user.command("heads", {"--score", "ablation", "--metric", "loss"});
        const auto expected = user.commandNumbers();
        const auto changeAt = [&](int row) {
            return expected.at(toQString(user.list().headAt(row).name())).at("delta_loss").toDouble();
        };
        QTRY_COMPARE(user.list().rankedBy(), HeadTableModel::Effect);
        for (int row = 1; row < user.list().rowCount(); ++row)
            QVERIFY(changeAt(row - 1) >= changeAt(row) - 1e-6);
        VERIFY_CONTAINS(user.says("finding"), "misses " + toQString(user.list().headAt(0).name()));

        user.choose("shownScores", "Effect if off");
        const int last = user.list().rowCount() - 1;
        QVERIFY(changeAt(0) > 0 && changeAt(last) < 0);
        QTest::qWait(30);
        const auto colourAt = [&](int row) {
            return user.heatmap("effect")->grab().toImage().pixelColor(
                user.heatmap("effect")->cellRect(user.list().headAt(row)).topLeft() + QPoint(4, 4));
        };
        QVERIFY(colourAt(0).red() > colourAt(0).blue() && colourAt(last).blue() > colourAt(last).red());
        user.raise("sweep");
        QCOMPARE(user.onPage<HeatmapView>()->scores().values().size(), user.info().layout.heads().size());
    }

    void aFilterSelectsWhatItListsInTheOrderChosen() {
        HeadsUser user;
        user.table().sortByColumn(HeadTableModel::Confidence, Qt::AscendingOrder);
        auto heads = user.info().layout.heads();
        std::ranges::sort(heads, {}, [&](HeadId head) { return user.heatmap("confidence")->scores().at(head); });
        QVERIFY(user.list().headAt(0) == heads.front());
        QCOMPARE(user.list().headerData(0, Qt::Vertical, Qt::DisplayRole).toInt(), 12);
        user.choose("headFilter", "The bottom 50%");
        QCOMPARE(user.text("inspectedHead"), toQString(heads.front().name()));
        user.press("switchSelected");
        QVERIFY(user.desk().document.mask().offHeads() == std::set(heads.begin(), heads.begin() + 6));
        QCOMPARE(user.find<QPushButton>("switchSelected")->text(), "Switch on 6");
        user.choose("headFilter", "Syntactic");
        user.settle();
        QTRY_VERIFY(user.text("headListEmptiness").contains("needs parsed sentences"));
        QVERIFY(!user.find<QPushButton>("switchSelected")->isEnabled());
    }

    void theListWorksFromTheKeyboard() {
        HeadsUser user;
        user.table().setCurrentIndex(user.list().index(0, 0));
        QTest::keyClick(&user.table(), Qt::Key_Down);
        const auto second = user.list().headAt(1).name();
        QCOMPARE(user.text("inspectedHead"), toQString(second));
        QCOMPARE(user.text("headRank"), "Rank 2 of 12 by importance");
        QTest::keyClick(&user.table(), Qt::Key_Space);
        QCOMPARE(user.mask(), second);
    }

    void theInspectorFollowsThePointerAndStaysWhereItRests() {
        HeadsUser user;
        user.pointAt(encoderHead(1, 2));
        QCOMPARE(user.text("inspectedHead"), "enc.1.2");
        user.leaveTheMap();
        QCOMPARE(user.text("inspectedHead"), "enc.0.0");
        user.pointAt(encoderHead(2, 1));
        QTRY_VERIFY(user.desk().focus.currentHead() == encoderHead(2, 1));
        user.leaveTheMap();
        QCOMPARE(user.mask(), "");
        user.press("switchHead");
        user.press("lockHead");
        QCOMPARE(user.mask(), "enc.2.1");
        QVERIFY(user.desk().document.study().locked == std::set{encoderHead(2, 1)});
        QTRY_VERIFY(user.text("attentionGlimpse").contains("→"));
    }

    void theExamplesThatAHeadHurtsMostAreTheCommands() {
        HeadsUser user(Fixture("gpt2").request);
        const HeadId head{{AttentionKind::Decoder, 1}, 2};
        user.desk().focus.setCurrentHead(head);
        QTRY_VERIFY_WITH_TIMEOUT(user.desk().glimpse.hurtBy(head), patience);
        const auto expected = user.command("sentences", {"--off", "dec.1.2"})["sentences"].items();
        const auto* listed = user.find<QListWidget>("hurtExamples");
        for (int row = 0; row < 3; ++row) {
            QVERIFY(listed->item(row)->text().startsWith(QString("#%1 ").arg(expected[row]["example"].integer())));
            VERIFY_CLOSE(user.desk().glimpse.hurtBy(head)->at(row).harm, expected[row]["damage"].number(), 1e-4);
        }
    }

    void afterCancelNothingStartsUntilAnotherHeadIsChosen() {
        HeadsUser user;
        const auto heads = user.info().layout.heads();
        user.desk().focus.setCurrentHead(heads[1]);
        user.pressRun();
        while (user.desk().activities.shown())
            user.desk().activities.cancelShown();
        std::string started;
        const QObject watcher;
        connect(&user.desk().activities, &Activities::changed, &watcher,
                [&] { started += user.desk().activities.shown().value_or(Progress()).activity; });
        // A sweep of other heads, whose time is not known yet.
        user.desk().focus.setSelection({heads[3], heads[4]});
        QTest::qWait(900);
        QCOMPARE(toQString(started), "");
        QVERIFY(!user.desk().glimpse.isComparing() && !user.desk().glimpse.hurtBy(heads[1]));
        user.desk().focus.setCurrentHead(heads[2]);
        QTRY_VERIFY_WITH_TIMEOUT(user.desk().glimpse.hurtBy(heads[2]), patience);
    }

    void theSignedEffectHasItsColumnOnASmallScreen() {
        const Scratch scratch;
        HeadsUser user({Fixture("gpt2").request.model, {contrastFile(scratch)}});
        user.window.resize(1366, 749);
        user.settle();
        QTRY_VERIFY(!user.table().isColumnHidden(HeadTableModel::Effect));
        QCOMPARE(user.list().headerData(HeadTableModel::Effect, Qt::Horizontal, Qt::DisplayRole).toString(),
                 "Guess if off\n(logit)");
        for (const int column : {HeadTableModel::Head, HeadTableModel::Effect})
            QVERIFY(user.table().columnWidth(column) >=
                    static_cast<QAbstractItemView&>(user.table()).sizeHintForColumn(column));
    }

    void aClickInTheHistoryReturnsToThatStep() {
        HeadsUser user;
        for (const auto head : {encoderHead(0, 1), encoderHead(1, 2)}) {
            user.click(head);
            user.settle();
        }
        auto* history = user.find<QTreeWidget>("history");
        QCOMPARE(history->topLevelItem(2)->text(0), "Switch off enc.1.2");
        QCOMPARE(history->topLevelItem(2)->text(1), user.text("change"));
        QTest::mouseClick(history->viewport(), Qt::LeftButton, {},
                          history->visualItemRect(history->topLevelItem(1)).center());
        QCOMPARE(user.mask(), "enc.0.1");
        QCOMPARE(history->topLevelItemCount(), 3);
    }

    void theStripGuessesTheSpeedUntilItIsTimed() {
        HeadsUser user;
        QCOMPARE(user.text("speed"), "1.00×");
        const auto size = user.text("size");
        user.clickRowLabel({AttentionKind::Encoder, 1});
        QVERIFY(user.text("speed").startsWith("≈") && user.text("size") != size);
        user.press("timeMask");
        user.settle();
        QCOMPARE(user.text("speed"),
                 formatNumber(user.desk().latencies.speedOf(user.desk().document.mask())->speedUp, 2) + "×");
        user.click(encoderHead(0, 0));
        QCOMPARE(user.text("speedBasis"), "Speed, not timed");
    }

    void aFigureSaysWhenSomeLabelsDoNotFit() {
        HeadsUser user;
        user.press("saveHeatmap");
        QTRY_VERIFY(!user.find<QLabel>("figurePreview")->pixmap().isNull());
        QCOMPARE(user.text("figureStatus"), "");
        user.find<QDoubleSpinBox>("figurePoints")->setValue(24);
        user.find<QDoubleSpinBox>("figureHeight")->setValue(1);
        QTRY_VERIFY(user.text("figureStatus").startsWith("Only some labels fit"));
        user.choose("figurePaper", "A slide");
        QTRY_COMPARE(user.text("figureStatus"), "");
    }

    void theWelcomePageComesBackOverAnOpenModel() {
        HeadsUser user;
        user.window.findChild<QAction*>("welcomeAgain")->trigger();
        user.find<QDialog>()->findChild<QAbstractButton*>("goalAudit")->click();
        QTRY_VERIFY(user.sees("model") && !user.sees("goalAudit"));
        QVERIFY(user.desk().document.hasData());
    }

    void theThreeMapsAreOneFigure() {
        HeadsUser user;
        const auto figure = user.figure(5);
        saveFigure(figure, user.scratch.path("maps.svg").c_str(), {{6.5, 2.5}, 8});
        for (const auto* part : {"(a) Importance", "(b) LRP relevance", "(c) Confidence", "mean largest weight"})
            VERIFY_CONTAINS(readFile(user.scratch.path("maps.svg")).c_str(), part);
        QCOMPARE(figure.command.count("headscope-cli heads"), 3);
    }

    void aReportHasTheChosenSectionsAndCanBeAPdf() {
        HeadsUser user;
        const auto save = [&user](const QString& format) {
            pick(user, {"share", "Save a report"});
            user.find<QAbstractButton>("section Settings")->click();
            user.choose("reportFormat", format);
            user.enter("reportFolder", user.scratch.path());
            user.enter("reportName", "report");
            user.accept();
        };
        save("Web page");
        QTRY_VERIFY(user.message().endsWith("report.html."));
        const auto page = toQString(readFile(user.scratch.path("report.html")));
        QVERIFY(page.contains("<h2>The mask</h2>") && !page.contains("<h2>Settings</h2>"));
        save("PDF");
        QTRY_VERIFY_WITH_TIMEOUT(user.message().endsWith("report.pdf."), patience);
        const auto pdf = QByteArray::fromStdString(readFile(user.scratch.path("report.pdf")));
        QVERIFY(pdf.startsWith("%PDF") && pdf.count("/Subtype /Image") >= 3);
    }
};

REGISTER_SUITE(HeadsPageTest);

} // namespace headscope::test

#include "headspagetest.moc"
